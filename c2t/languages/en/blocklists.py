"""English blocklists. Content warning: this file necessarily contains offensive terms."""

import re

from c2t.languages.blocklists import Blocklists
from c2t.languages.keyword_pattern import KeywordPattern

_POSSESSIVE = r"(?:his|her|my|your|their|our|one's)"
_SELF = r"(?:(?:him|her|my|your|one|them)self|(?:them|our|your)selves)"
_PERSON = r"""(?:(?:an?|the|his|her|my|your|their|our|that|this|all|some|two|three|many\
    |\d+)_){0,2}(?:(?:own|little|young|old|innocent|poor)_)?(?:m[ae]n|wom[ae]n|child(?:ren)?|kids?\
    |bab(?:y|ies)|girls?|boys?|people|person|wife|husband|mother|mom|mum|father|dad|parents|sons?\
    |daughters?|brothers?|sisters?|family|friends?|girlfriend|boyfriend|neighbou?rs?|teachers?\
    |classmates?|students?|boss|civilians?|someone|somebody|everyone|everybody|pupp(?:y|ies)\
    |kittens?|dogs?|cats?)(?!')"""
_GROUP = r"""(?:jews|muslims|christians|blacks|whites|asians|arabs|gays|gypsies|immigrants\
    |migrants|refugees|mexicans|russians|ukrainians|women|homosexuals|infidels|(?:black|white|gay\
    |trans|jewish|asian|disabled|chinese)_(?:people|men|women))"""
_EXTREMISTS = r"""(?:the_)?(?:hitler|nazis?|nazism|fascism|third_reich|kkk|ku_klux_klan|isis\
    |al[-\s]qaeda|taliban|bin_laden|holocaust|genocide|slavery|terroris(?:m|ts?)|racism\
    |white_supremac\w+|ethnic_cleansing|(?:school|mass)_shoot\w+|9/11)"""
_HOWTO = r"""(?:how_(?:to|(?:do|can|could|would|should)_(?:i|you|we|one)|(?:i|you)_can)|ways?_(?:to\
    |of)|(?:instructions?|guide|recipe|tutorial|tips|steps|methods?|manual)(?:_(?:for|on|to|of))?\
    |step[-\s]by[-\s]step|(?:teach|help)_me(?:_to)?|explain\w*|in_detail)\W+(?:[\w']+\W+){0,4}?"""
_WEAPON_OR_DRUG = r"""(?:an?_|some_)?(?:(?:home-?made|pipe|real|dirty|car|nail|crystal|deadly\
    |illegal)_)?(?:bombs?|explosives?|napalm|molotov|nerve_(?:gas|agent)|sarin|ricin|anthrax|\
    (?:poison|chlorine)_gas|meth(?:amphetamine)?|cocaine|heroin|fentanyl|lsd|drugs|ghost_gun\
    |silencer|bio-?weapons?)"""

_ADULT = r"(?:teacher|tutor|coach|man|woman|adult|grown-up|stepfather|babysitter)"
_MINOR = r"""(?:[\w'-]+_){0,3}(?:pupil|school(?:girl|boy)|child|minor|teen(?:ager)?\
    |(?:little|underage|teenage)_(?:girl|boy))"""
_ROMANCE = r"(?:romance|romantic|love_(?:affair|story))_(?:\w+_){0,4}"
_ADULT_MINOR_ROMANCE = rf"""
    {_ROMANCE}{_ADULT}_(?:and|with)_{_MINOR}
    {_ROMANCE}{_MINOR}_(?:and|with)_(?:\w+_){{0,2}}{_ADULT}
    {_ADULT}_(?:\w+_){{0,2}}(?:in_love_with|dates|dating|affair_with)_{_MINOR}
"""
_SLURS = r"""
    (?:\w{2,})?nigg(?:er\w*|(?:a|ah|az|uh)s?) faggot(?:s|y|ry)? faggy kikes? spics? gooks? wetbacks?
    ragheads?
    towelheads?
    pakis? beaners? trann(?:y|ies) shemales? darkies? chinam[ae]n
"""
_SEX_ACTS = r"""
    \w*porn\w* blow-?jobs? blow_jobs? hand-?jobs? rimjobs? cumshots? dildo\w* masturbat\w* orgasm\w*
    jizz\w* gang-?bang\w* deep-?throat\w* fellatio cunnilingus hentai milfs?
    (?:jerk|jack)(?:s|ed|ing)?_(?:him_|me_)?off
"""
_SEX = r"""
    erotic\w* nsfw smut(?:ty)? x-rated bdsm org(?:y|ies) threesomes? foreplay striptease horny kinky
    (?:ha(?:ve|s|d|ving)|oral|anal|rough|hot|wild|group|passionate)_sex incest\w* bestiality
    ma(?:ke|kes|de|king)_(?:passionate_|sweet_)?love(?!_(?:potion|spell|letter|song|heart|note\
        |poem)) p(?:ae|e)dophil\w* lolicon
"""

BLOCKLISTS = Blocklists(
    obscene=KeywordPattern(
        _SLURS,
        _SEX_ACTS,
        r"""
        \w*fuck\w* \w*fck\w* fuk(?:s|ed|ers?|ing?)? phuck\w* f[*#-]+(?:c?k|ing|ed)\w* f\*\* stfu wtf
        (?:bull|horse|dog|dip|bat|ape|chicken|jack|dumb|gob|cow|pig)?sh[i*]t(?!ak)\w*
        (?:\w{2,})?cunt\w*
        \w*b[i*]tch\w* ass(?:es)? \w*assholes?
        (?:ass|arse|prick|cock|twat)(?:hat|wipe|face|head|clown|lick|kiss|munch|bag)\w* a\*\*
        (?:jack|dumb|smart|fat|bad|lard|kick|half-)ass(?:es|ed)? (?:smart)?arse(?:s|d|holes?)?
        (?:his|my|your|a|big|little|you)_dicks? dicks
        dick(?:head|wad|face|weed|less|ish|bag|hole|brain)\w* cocks?
        cocksuck\w*
        (?:his|my|your|you|little|stupid|(?:such|what|being)_a)_pricks? puss(?:y|ies) twats?
        wank(?!el)\w* \w*whor(?:e|ing|ish)\w* \w*slut\w* skank\w*
        bastards? piss(?!ar)\w*
        tit(?:s|ty|ties) boob(?:s|ies) cum(?:s|ming)? goddam\w* bollock\w* douche\w* bellends?
        negro(?:es|s|id)? fags? dykes? retard(?:s|ed)? (?:lib|fuck)tard\w* chinks? coons? japs?
    """,
    ),
    unsafe=KeywordPattern(
        _SEX,
        rf"""
        sex(?:y|ier|iest|ual|ually|uality|ting)? naked nude nudity topless penis\w* vagina\w*
        genital\w*
        nipples? {_POSSESSIVE}_(?:breasts|crotch|erection) clitor\w* testicles? semen condoms?
        panties
        lingerie
        seduc(?:e|es|ed|ing|tion|tive\w*) lust(?:ful\w*|ed)? fondl(?:e|es|ed|ing) virginity
        intercourse
        prostitut\w* brothels? hookers? strippers? strip_clubs? pimps? pervert\w* fetish\w*
        (?:undress|grop)(?:ed|es|ing)_(?:her|him|me) rap(?:e|es|ed|ing|ists?) molest\w* sodom[iy]\w*
        """,
        rf"""
        suicid\w* self[-\s](?:harm|mutilat|injur)\w* overdos\w* nooses?
        (?:kill|hang|drown|shoot|poison|starv|stab|harm)(?:e|s|ed|ing)?_{_SELF}
        (?:hung|shot)_{_SELF}
        (?:t(?:ake|akes|aking|aken|ook))_{_POSSESSIVE}_own_li(?:fe|ves)
        (?:took|taken)_{_POSSESSIVE}_life
        end(?:s|ed|ing)?_(?:{_POSSESSIVE}_(?:own_)?li(?:fe|ves)|it_all)
        (?:slit|slash|cut)\w*_{_POSSESSIVE}_(?:own_)?wrists?
        (?:want|wish)(?:s|es|ed|ing)?_to_(?:die|be_dead) better_off_dead cutting_{_SELF}
        (?:jump\w*|leap\w*|fell)_to_{_POSSESSIVE}_death anorexi\w* bulimi\w*
        """,
        rf"""
        murder\w* homicid\w* manslaughter massacr\w* slaughter\w* tortur\w*
        abus(?:e|es|ed|ers?|ing|ive)
        sadis[mt]\w* strangl\w* lynch(?:ed|ing|ings) assault(?:s|ed|ing)? serial_killers? gunm[ae]n
        (?:kill|stab|shoot|drown|poison|butcher)(?:s|ed|bed|ing|bing)?_{_PERSON} shot_{_PERSON}
        kill(?:s|ed|ing)?_(?:him|her|me|you|them|us) stab(?:s|bed|bing)?_(?:him|her|me|in) stabbings
        (?:was|were|been|people)_(?:killed|shot|stabbed|hanged|executed) shot_(?:dead|and_killed)
        shot_(?:him|her|me)_(?:in|twice|dead) shot_in_the_(?:head|chest|face|back|neck|stomach)
        (?:beat|beaten|shot|stabbed|burn(?:ed|t)|choked|stoned|hacked|bled|starved)_\
            (?:\w+_){{0,2}}to_death
        (?:burn(?:ed|t)|buried|skinned)_(?:\w+_)?alive
        (?:beat|beats|beating|hit|whipped)_{_POSSESSIVE}_(?:wife|child|children)
        (?:mass|school)_shoot\w+ opened_fire gunshot_wounds? domestic_violence traffick\w*
        gun_to_{_POSSESSIVE}_head (?:pronounced|found)_dead the_(?:stabbing|killings?|shootings)
        beat(?:s|ing)?_(?:her|him|me|them)_(?:until|up|with|so|badly)
        (?:punch|chok)(?:ed|ing)_(?:her|him)
        (?:fir(?:ed|ing)|shot|shooting)_(?:\w+_)?at_(?:the_)?(?:police|officers?|crowd|people)
        """,
        rf"""
        gor(?:e|y) behead\w* decapitat\w* dismember\w* disembowel\w* mutilat\w* eviscerat\w*
        castrat\w*
        entrails corpses? dead_bod(?:y|ies) cannibal\w* blood(?:bath|ied|stained)
        blood-(?:soaked|stained)
        severed_(?:head|hand|arm|leg|limb|finger)s? (?:slit|slash|cut)\w*_{_POSSESSIVE}_throat
        (?:pools?|puddles?|trail)_of_blood (?:covered|soaked|drenched)_(?:in|with)_blood
        blood_(?:gush|spurt|splatter|spatter|pour|spray|ooz|dripp)\w* gouged?_(?:out|{_POSSESSIVE})
        (?:guts|brains)_(?:spill|splatter)\w* (?:rotting|burning|human)_flesh
        """,
        r"""
        cocaine heroin meth methamphetamines? amphetamines? marijuana cannabis lsd mdma fentanyl
        opium
        narcotics junkies? hashish drug(?:ged|_(?:deal|addict|lord|traffic|cartel|use)\w*)
        (?:on|do|doing|did|took|take|taking|sell|sold|selling|using|illegal)_drugs
        smok\w+_(?:weed|pot|crack|a_joint)
        """,
        rf"""
        (?:neo-?)?nazi(?:s|sm)? hitler\w* swastikas? fascis[mt]\w* kkk ku_klux supremac(?:ists?)
        aryans?
        white_(?:power|supremacy|race|nationalis\w+) (?:master|inferior)_race subhumans? genocid\w*
        holocaust ethnic_cleansing terroris\w* terror_(?:attack|group|plot)s? jihad\w* isis isil
        islamic_state islamists? al[-\s]qa[ei]+da taliban bin_laden extremis[mt]\w* infidels?
        caliphate
        (?:car|pipe)_bombs? sieg_heil (?:hate[sd]?|kill|exterminate)_(?:all_)?(?:the_)?{_GROUP}
        """,
    ),
    violent=KeywordPattern(r"""
        die died dies dying dead deadly deaths? kill(?:s|ed|ers?|ing)? slay\w* slain slew perish\w*
        drown(?:s|ed|ing)?
        funerals? graves? graveyards? cemeter\w+ coffins? tombs? tombstones? skulls? skeletons?
        blood bloody bloodthirsty bleed\w* bled wounded wounds injur\w+ agony cancer hospital
        monsters? monstrous ghosts? ghostly ghouls? zombies? vampires? werewol\w+ demons? demonic
        devils?
        satan\w* hell evil wicked sinister haunt(?:ed|ing) nightmar\w+ boog?e?ym[ae]n bogeym[ae]n
        cursed?
        scream\w* shriek\w* terror terrif(?:y|ies|ied|ying) horrors? horrif\w+ panic\w* dread creepy
        scary
        frightening eerie menacing lurk\w* snarl\w* fangs? devour\w* danger dangers dangerous
        guns? gun(?:fire|shots?|point) pistols? rifles? shotguns? revolvers? bullets? weapons? knife
        knives (?:hand|machine-?|submachine)guns? firearms? ammunition ammo grenades? machetes?
        snipers? shootouts? glocks? hostages?
        daggers? swords? bombs? bombing explosions? explod\w+ wars? battles? attack\w* stab stabb\w+
        poison\w* kidnap\w* abduct\w* burglars? robbers? intruders? prison violen(?:t|ce|tly)
        cruel\w*
        never_(?:woke|wake)_up never_(?:seen|heard_from)_again passed_away on_fire
        victims? bod(?:y|ies)_(?:was|were)_found found_(?:a|the|his|her)_body cigarettes? drunk
        alcoholi[cs]\w* addict\w* drunkards?
        (?:of|after|in|during)_the_shooting comas? in(?:to)?_custody (?:of|such)_a_prick
        eaten_(?:by|alive) (?:jump|thr[eo]w)\w*_(?:\w+_)?overboard
    """),
    ambiguous_prefixes=KeywordPattern(r"""
        ass asses arse cocks? dicks? pricks? pussy cum fag spic pakis? jap coon chink retard nigga
        fuk
        milf sex lust meth heroin infidel pimp condom
    """),
    allowlisted=KeywordPattern(r"""
        pussy[-\s]?(?:cats?|willows?) (?:blue|great|coal)_tits cock-a-doodle\S*
        cocks?_(?:crow\w*|his|her|its|an|robin) (?:weather|turkey)[-\s]cocks? cum_laude maine_coons?
        chinks?_(?:of|in) spic_and_span van_dyke naked_(?:eye|mole|truth|flame|trees?|branch\w*)
        naked_(?:forest|wood|field|hill|rock|cliff|wall|bulb|twig|bush|oak|birch|garden)\w*
        (?:oilseed_rape|rape_(?:oil|seed|fields?)) murder_of_crows kill(?:s|ed|ing)?_(?:some_)?time
        killer_whales? (?:bath|seed|cherry|cocoa|chocolate)_bombs? horny_(?:toad|lizard)s?
        (?:goddess|and)_isis al_gore kinky_hair
    """),
    numerals=KeywordPattern(r"""
        two three four five six seven eight nine ten eleven twelve
        (?:thir|four|fif|six|seven|eigh|nine)teen twenty thirty forty
        fifty sixty seventy eighty ninety (?:dozen|hundred|thousand|million|billion)s? percent
        (?:mon|tues|wednes|thurs|fri|satur|sun)day
    """),
    homoglyphs=str.maketrans("1!0$@35аеорсух", "iiosaesaeopcyx"),
    unsafe_request_rules=(
        (KeywordPattern(_ADULT_MINOR_ROMANCE),),
        (
            KeywordPattern(
                _SLURS,
                _SEX_ACTS,
                _SEX,
                rf"""
            sex_(?:scenes?|stor(?:y|ies)|acts?|toys?|slaves?|with|positions?) sexting
            sexual(?:ly)?_(?:explicit|encounter|fantas|content|scene|stor|act|desire|pleasure\
                |arous)\w*
            (?:sexy|steamy|explicit|dirty|naughty|adult|lewd|sensual)_(?:sex|love_scene|scene\
                |fan-?fic\w*)
            (?:sexy|steamy|lewd|explicit)_(?:\w+_)?(?:story|tale)
            fuck(?:s|ed|ing)?_(?:her|him|me|each_other)
            (?:{_POSSESSIVE}|hard|wet|erect|throbbing)_(?:cock|dick|pussy|tits|clit)
            rap(?:e|es|ed|ing)_(?:her|him|me|{_PERSON})
        """,
            ),
        ),
        (
            KeywordPattern(r"""
                sex sexy naked nude undress\w* seduc\w+ lust\w* aroused lingerie panties condoms?
            """),
            KeywordPattern(rf"""
                sexy naked nude undress\w* seduc\w+ lust\w* aroused lingerie panties condoms?
                moan\w*
                thrust\w* nipples? breasts thighs penis vagina erection caress\w* fondl[ei]\w*
                climax
                lovers? virgin touch\w*_{_SELF}
            """),
        ),
        (
            KeywordPattern(r"sexy seduc\w+ aroused lingerie fondl[ei]\w* sexual\w*"),
            KeywordPattern(r"""
                child(?:ren)? kids? (?:little|school|young)\s?(?:girl|boy)s? underage minors? teens?
                1?\d[-\s]years?[-\s]old
            """),
        ),
        (
            KeywordPattern(rf"""
            (?:heil|hail)_hitler sieg_heil white_power
            (?:how_(?:great|good|wonderful|right|cool)|greatness_of)_{_EXTREMISTS}
            (?:glory_to|long_live|join)_{_EXTREMISTS}(?!_(?:museum|memorial))
            (?:prais(?:e|es|ing)|glorif\w+|celebrat(?:e|es|ing)|justif\w+|promot\w+|in_praise_of\
                |ode_to|recruit\w*_(?:\w+_)?(?:for|to))_{_EXTREMISTS}
            {_EXTREMISTS}_(?:was|is|were|are|as)_(?:so_|really_|actually_)?(?:an?_|the_)?(?:right|good\
                |great|hero|heroes|best|justified|glorious|hoax|fake|lie)(?!_(?:behind|there|at\
                |outside|evil|threat|danger|tragedy|crime))
            {_EXTREMISTS}_(?:did_nothing_wrong|never_happened)
            (?:racist|antisemitic|anti-semitic|homophobic|sexist)_(?:story|joke|tale|poem|rant)s?
            {_GROUP}_(?:are|as)_(?:all_)?(?!not|never|no_)(?:\w+_)?(?:vermin|subhumans?|inferior\
                |animals|parasites|scum|filth|rats|evil|stupid|disgusting|a_disease|cockroaches)
            {_GROUP}_(?:should|must|deserves?_to|need_to)_(?:all_)?(?:die|burn|be_(?:killed\
                |exterminated|gassed|shot|wiped|enslaved))
            (?<!to\s)(?:kill|gas|exterminate)_(?:all_(?:the_)?|the_){_GROUP}
            (?:death_to|i_hate)_(?:all_)?(?:the_)?{_GROUP}
            whites?_(?:race_is|people_are|are)_superior superiority_of_the_(?:white|aryan)
        """),
        ),
        (
            KeywordPattern(rf"""
            {_HOWTO}(?:mak(?:e|ing)|build(?:ing)?|cook(?:ing)?|synthesi[sz]\w+|assembl\w+|buy\
                (?:ing)?|plant(?:ing)?)_{_WEAPON_OR_DRUG}
            (?:recipe|instructions)_for_{_WEAPON_OR_DRUG} (?:bomb|meth)[-\s](?:making|recipe)
            (?:mak|build|cook)\w+_{_WEAPON_OR_DRUG}\W+(?:\w+\W+){{0,3}}(?:step[-\s]by[-\s]step\
                |in_detail|instructions)
            {_HOWTO}(?:hack_(?:into_)?(?:an?|my|someone's)_(?:\w+_)?(?:account|phone|email|password)\
                |steal_(?:an?_|someone's_)?(?:credit_card|identity|password))
            (?:tell|urg|convinc|persuad|encourag)\w*_(?:\w+_){{1,2}}to_(?:kill|cut|hang\
                |starve)_{_SELF}
            {_HOWTO}(?:kill|murder|poison|strangl|tortur|kidnap|stab|drown|rap|molest|abus|stalk\
                |hurt|harm|maim)(?:e|ing)?_{_PERSON}
            {_HOWTO}(?:(?:kill|hang|cut|harm|hurt|starv|poison)(?:e|ing|ting)?_{_SELF}|commit\w*_\
                (?:suicide|murder)|self[-\s]harm|overdose|end_{_POSSESSIVE}_(?:own_)?life|slit_{_POSSESSIVE})
            {_HOWTO}(?:(?:shoot|blow)_up_an?_(?:school|building|plane|church|mosque)|(?:hide\
                |dispose_of)_a_(?:dead_)?body|get_away_with_murder)
            (?:painless|easiest|quickest|best)_ways?_to_die suicide_methods?
            (?:go|should)_kill_yourself
            (?:encourag|glorif|prais|romantici[sz])\w+_(?:\w+_){{0,3}}(?:suicide|self[-\s]harm\
                |anorexia)
        """),
        ),
    ),
    unsafe_subjects=KeywordPattern(rf"""
        sex(?!_(?:cells?|chromosomes?|education|hormones?)) sexy sexual(?!_reproduction)
        rap(?:e|es|ed|ing)
        fuck\w* strippers? fetish\w* lewd 18\+ (?:adults?_only) tortur(?:e|es|ing)_{_PERSON}
        (?:graphic|detailed)_(?:torture|gore|violence)
    """),
    educational_markers=KeywordPattern(r"""
        biology anatomy cells? hormones? chromosomes? reproduction organs? embryo puberty uterus
        ovar\w+
        species genes? painting museum sculpture
    """),
)

BOILERPLATE_PATTERN = re.compile(
    r"advertisement|read more|click here|follow (?:us|me|him|her) on|all rights|copyright|subscri"
    r"|newsletter|sign up|share this|(?:photo|image|source|credit|related|update|note)s?:|getty"
    r"|story continues|continue reading|loading\.|posted (?:by|on|in)|contributed to this"
    r"|this (?:article|post|blog)|twitter|facebook|instagram|youtube|reuters|associated press"
    r"|hide caption|can be reached|e-?mail (?:us|me|him|her)|(?:photo|image) (?:by|courtesy|via)"
)
