command-stories = Ваши истории: открыть или удалить
command-undo = Убрать последнюю часть истории
command-export = Вся история одним файлом

## Story part message and keyboard

part-heading = <i>Часть { $number }</i>
story-finished = 🏁 Конец. Вся история целиком — /export
story-finished-titled = 🏁 Конец истории «<b>{ $title }</b>». Вся она целиком — /export
button-story-continue = ➡️ Продолжить
button-story-finish = 🏁 Закончить
button-story-more = ⋯ Другое
button-story-less = ‹ Свернуть
button-story-replace = ✏️ Заменить своим текстом
button-story-rewrite = ✂️ Переписать с места…
button-story-exercise = 🎓 Упражнение
button-story-export = 📄 Скачать
spellings-again = ещё раз, давай ещё раз, попробуй ещё раз, заново, другой вариант, ещё вариант
spellings-finish = закончи, закончить, заканчивай, закончи историю, закончи сказку, заверши, заверши историю, конец, напиши концовку, придумай концовку
button-earlier-try = ◀️ Вариант { $number } из { $count }
button-later-try = Вариант { $number } из { $count } ▶️
button-earlier-part = ⬆️ Часть { $number }
button-later-part = ⬇️ Часть { $number }

## Continuation

ask-next-private =
    Что будет дальше? Пришлите своё предложение, фразы или всё сразу:
    <code>И тут открылась дверь. | старый забор; первый снег</code>
ask-next-group =
    Что будет дальше? В ответ на это сообщение напишите своё предложение, фразы или всё сразу:
    <code>И тут открылась дверь. | старый забор; первый снег</code>
button-go-on = ➡️ Просто пиши дальше
doubt-reply = Что мне с этим сделать?
button-as-sentence = ✍️ Продолжить с этих слов
button-as-phrases = 🧩 Вплести в следующую часть
button-as-wish = 💡 Учесть как пожелание
doubt-wish = Это пожелание к последней истории или начало новой?
button-wish-for-latest = 💡 Пожелание к последней
button-new-opening = ✍️ Начало новой
offer-parts = В списке { $phrases } { $phrases ->
        [one] фраза
        [few] фразы
       *[many] фраз
    }, а в одну часть помещается не больше { $limit }. Написать историю в { $parts } частях?
button-in-parts = ✅ Да, в { $parts } частях
button-the-rest = ⏩ Дописать остальные части

## Editing

ask-own-text = Пришлите текст, который встанет на место этой части. Нынешний останется среди вариантов.
ask-own-text-group = В ответ на это сообщение напишите текст, который встанет на место этой части. Нынешний останется среди вариантов.
own-text-empty = Не вижу здесь текста.
ask-sentence = С какого предложения переписать? Всё, что до него, останется.
no-such-sentence = Пришлите номер от 1 до { $count }.
undone = ↩️ Часть { $number } убрана. Теперь история кончается так:
button-restore = ↪️ Вернуть её
undo-only-part = В истории «{ $opening }» всего одна часть: убрать её — значит удалить историю.

## Story action errors

story-gone = Этой истории у меня больше нет. Чтобы начать новую, пришлите запрос отдельным сообщением, не ответом.
part-gone = Этого текста в истории уже нет. Открыть её как есть можно в /stories.
part-borrowed = Эту часть писали не вы, поэтому менять её нельзя. А продолжить — можно.
story-busy = Я ещё пишу эту историю. Подождите немного или остановите меня: /cancel
story-too-long = В истории может быть не больше { $limit } символов, а так выйдет больше. Её можно сократить, закончить или начать новую.
too-many-stories = У вас уже { $limit } историй — больше я не храню. Удалите ненужные в /stories и повторите запрос.
not-your-story = Менять историю может только её автор. Чтобы продолжить свою копию, ответьте на историю так: <code>| старый забор; первый снег</code>
not-your-question = Этот вопрос — тому, кто заказал историю. Свою можно заказать командой /write.
not-your-list = Это чужой список. Свой — по команде /stories.
no-stories = Здесь у вас пока нет историй. Как заказать первую — в /help.
no-exercise = В этой истории нет ваших фраз, так что пропускать нечего.

## /stories

list-heading = 📚 <b>Ваши истории</b>: { $count }
list-line = { $number }. { $opening }{ $parts ->
        [1] { "" }
        [one] { " " }({ $parts } часть)
        [few] { " " }({ $parts } части)
       *[many] { " " }({ $parts } частей)
    }
list-line-group = { list-line } — из группы
list-note = Я храню до { $limit } историй, каждую — { $days } дней после последнего изменения.
button-newer = ‹ Новее
button-older = Старее ›
confirm-delete = Удалить историю «{ $opening }» насовсем?
confirm-prune = Удалить насовсем { $count } историй, к которым вы дольше всего не возвращались?
button-prune = 🗑 Удалить { $count } самых старых
button-delete = 🗑 Удалить
button-keep = Оставить
deleted = Удалено.
pruned = Удалено. Теперь есть место для новых историй.
copied-from-group = Это ваша личная копия. История в группе останется как была.
recap-cut = <i>Начало здесь опущено. Вся история — /export</i>

## Exercise and /export

exercise-heading = Упражнение
exercise-task = Вставьте на место пропусков слова для справок, поставив их в нужную форму.
exercise-bank = Слова для справок
exercise-answers = Ответы
export-page = 📄 Вся история на странице: откроется в любом браузере и годится для печати.
export-text = Та же история простым текстом.
export-untitled = История
export-glossary = Словарик
