settings-main =
    🎭 <b>{ option-style }</b>: { $style }
    📏 <b>{ option-max_tokens }</b>: примерно { $words } { $words ->
        [one] слово
        [few] слова
       *[many] слов
    } ({ $max_tokens } { $max_tokens ->
        [one] токен
        [few] токена
       *[many] токенов
    })
    🎓 <b>{ option-level }</b>: { $level }

    🧲 <b>{ option-lambda0 }</b> (λ0): { $lambda0 }
    Чем сильнее, тем раньше появляется каждая фраза.
    🎲 <b>{ option-top_k }</b> (K): { $top_k }
    Чем больше, тем неожиданнее слова.

    Нажмите кнопку или введите свои значения:
    <code>/settings длина=300 слов уровень=B1 lambda0=0,5 k=20</code>
settings-style =
    🎭 <b>В каком стиле писать?</b>
    «{ option-style-auto }» — решу сам, по запросу. «{ option-style-simple }» — короткие предложения и знакомые слова, для тех, кто учит язык.
settings-level =
    🎓 <b>Насколько хорошо читатель знает язык?</b>
    A1 — начальный уровень, B1 — средний, C2 — почти как у носителя. Чем ниже уровень, тем проще слова и короче предложения.
settings-more =
    <b>Метод.</b> «Плавный» ждёт, пока фраза придётся к месту, и дописывает последнее предложение. «Классический» — метод из научной статьи: быстрее, но грубее.

    <b>Склонять фразы</b> — менять форму слов, чтобы фраза вписалась: «у старого забора» вместо «старый забор». <b>В любом порядке</b> — я сам решаю, какая фраза следующая. <b>Сначала план</b> — продумываю строение истории и только потом пишу; это дольше.

    <b>{ option-best_of }</b>: { $best_of }. Я пишу несколько вариантов предложения и оставляю лучший. С одним быстрее всего. Выберите кнопкой 🏅 или введите: <code>/settings варианты=2</code>

    Кнопки с языками меняют только язык меню. Историю я всегда пишу на языке запроса.
settings-saved = Сохранено.
settings-admins-only = Настройки группы меняют только администраторы. Свои можно задать в личном чате со мной.
settings-admins-press = Настройки группы меняют только администраторы. Если вы анонимный администратор, введите их текстом после /settings.

preset-lambda0-1 = 🧲 Слабая
preset-lambda0-2 = 🧲 Средняя
preset-lambda0-3 = 🧲 Сильная
preset-top_k-1 = 🎲 Небольшая
preset-top_k-2 = 🎲 Живая
preset-top_k-3 = 🎲 Буйная
preset-max_tokens-1 = 📏 Коротко
preset-max_tokens-2 = 📏 Средне
preset-max_tokens-3 = 📏 Длинно
preset-best_of = 🏅 { $count ->
        [0] Авто
       *[other] { $count }
    }
button-style = 🎭 { option-style }: { $style }
button-level = 🎓 { option-level }: { $level }
button-more = Ещё…
button-reset = Сбросить
button-back = ← Назад

## Menu labels of options and values. The parser accepts them and the spellings-* aliases as input.

option-lambda0 = Тяга к фразам
spellings-lambda0 = тяга, лямбда, лямбда0
option-top_k = Фантазия
spellings-top_k = к
option-max_tokens = Длина
units-max_tokens = токен, токена, токенов
option-best_of = Варианты
option-best_of-auto = авто
option-style = Стиль
spellings-style = жанр
option-style-auto = Любой
spellings-style-auto = авто
option-style-tale = Сказка
spellings-style-tale = сказочный
option-style-bedtime = На ночь
spellings-style-bedtime = сказка на ночь, перед сном
option-style-funny = Юмор
spellings-style-funny = смешной, смешная, смешно, весёлый, комедия
option-style-mystery = Детектив
spellings-style-mystery = загадка, тайна
option-style-scifi = Фантастика
spellings-style-scifi = научная фантастика
option-style-news = Новости
spellings-style-news = новость, репортаж
option-style-simple = Простой язык
spellings-style-simple = простой, просто
option-level = Уровень
option-level-auto = Не задан
spellings-level-auto = авто
option-method = Метод
option-method-smooth = Плавный
option-method-classic = Классический
option-inflect = Склонять фразы
spellings-inflect = склонять, склонение
option-any_order = В любом порядке
spellings-any_order = вразнобой
option-planned = Сначала план
spellings-planned = план
option-gap_fill = Пропуски
option-questions = Вопросы
option-language = Язык
option-language-auto = Как в Telegram
spellings-language-auto = авто
spellings-language-en = английский
spellings-on = да, вкл
spellings-off = нет, выкл
spellings-reset = сброс, сбросить

## Validation errors

refused-settings-too-long = Для настроек это слишком длинно. Напишите так: <code>/settings lambda0=0,5 k=20</code>
refused-not-an-assignment = Не понял «{ $text }». Настройки задаются так: <code>/settings lambda0=0,5 k=20</code>
refused-unknown-option = Не знаю настройки «{ $name }». Есть тяга (lambda0), фантазия (k), длина, варианты, стиль, уровень, метод, склонять, вразнобой, план, пропуски, вопросы и язык. Например: <code>/settings k=20</code>
setting-name = { $name ->
        [lambda0] Тяга к фразам (λ0)
        [top_k] Фантазия (K)
        [max_tokens] Длина
        [best_of] Число вариантов
        [style] Стиль
        [level] Уровень
        [gap_fill] { option-gap_fill }
        [questions] Число вопросов
        [method] Метод
        [inflect] { option-inflect }
        [any_order] { option-any_order }
        [planned] { option-planned }
       *[language] Язык
    }
refused-story-too-long = Это слишком длинно: за один раз я пишу до { $limit } слов, а здесь вышло бы примерно { $count }. Попросите историю покороче, а потом продолжите её.
refused-no-value = Для настройки «{ setting-name }» не указано значение. Напишите так: <code>/settings lambda0=0,5 k=20</code>
refused-bad-number = { setting-name } — это число от { $low } до { $high }, так что «{ $value }» не подходит. Я ничего не менял.
refused-bad-integer = { setting-name } — это целое число от { $low } до { $high }, так что «{ $value }» не подходит. Я ничего не менял.
refused-bad-choice = У настройки «{ setting-name }» нет варианта «{ $value }», так что я ничего не менял. Можно выбрать: { $name ->
        [style] любой, сказка, на ночь, юмор, детектив, фантастика, новости, простой язык
        [level] A1, A2, B1, B2, C1, C2, авто
        [method] плавный, классический
        [language] русский, английский, авто
       *[switch] вкл, выкл
    }.
