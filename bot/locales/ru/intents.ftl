## Messages in plain words

standing-classifying = 💭 Секунду…
ask-intent = Что мне с этим сделать?
button-intent-text = { $scope ->
        [reply] ✍️ Продолжить с этих слов
        [next-part] ✍️ Продолжить с этих слов
        [replacement] ✏️ Поставить на место части
       *[other] ✍️ Это начало новой истории
    }
button-intent-phrases = { $scope ->
        [reply] 🧩 Вплести эти фразы в следующую часть
        [next-part] 🧩 Вплести эти фразы в следующую часть
       *[other] 🧩 Написать историю с этими фразами
    }
button-intent-order = 🆕 Написать такую историю
button-intent-sequel = 👥 Новая история, те же герои
button-intent-revise = 💡 Переписать с этим пожеланием
button-intent-continue = ➡️ Так и продолжить
button-intent-finish = 🏁 Так и закончить
button-intent-again = 🔄 Написать другой вариант
button-intent-undo = ↩️ Убрать последнюю часть
button-intent-rename = 🔤 Поменять имя
button-intent-title = 🏷 Дать название
button-intent-notes = 📝 Показать заметки
button-intent-exercise = 🎓 Сделать упражнение
button-intent-export = 📄 Прислать историю файлом
button-intent-help = 💬 Ничего, это я просто так
button-intent-decline = ❓ Это вопрос или другая просьба
intent-help = Рад помочь! Я пишу истории, продолжаю и переделываю их, делаю по ним упражнения. Как это устроено — в /help, ваши истории — в /stories, стиль и длина — в /settings.
intent-declined = Этого я не умею: я не отвечаю на вопросы, не объясняю и не перевожу слова, не рисую и не озвучиваю. Зато могу написать историю на любую тему или показать ваши слова в тексте: <code>| старый забор; первый снег</code>
intent-declined-with-story = Этого я не умею: я не отвечаю на вопросы, не объясняю и не перевожу слова, не рисую и не озвучиваю. История осталась как была. Могу пересказать её простыми словами (напишите <i>попроще</i>), сделать по ней упражнение или прислать её файлом.
intent-glossary = В вашем списке так: { $entries }

## Notes, title, names and single sentences

button-story-sentences = 🖊 Одно предложение
button-story-rename = 🔤 Поменять имя
button-story-title = 🏷 Название
button-story-notes = 📝 Заметки
button-story-sequel = 👥 Новая история, те же герои
button-resentence = 🔄 Скажи это иначе
story-title = <b>{ $title }</b>
ask-answer-private = Чтобы оставить как есть, отправьте /cancel.
ask-answer-group = Напишите в ответ на это сообщение.
button-edit-notes = ✏️ Изменить заметки
story-notes =
    📝 Вот что я помню, когда пишу следующие части и новые истории с теми же героями:

    { $notes }
ask-notes = Пришлите новые заметки целиком: кто герои, где они и что о них известно.
ask-title = Как назвать историю?
ask-name = Пришлите нынешнее имя и новое, вот так: { $example }
example-old-name = Петя
example-new-name = Саша
ask-sentence-number = Какое предложение изменить? Остальные останутся.
ask-sentence-text =
    Пришлите предложение, которое встанет на место этого:
    { $sentence }
notes-saved = 📝 Запомнил и дальше буду это учитывать.
title-saved = 🏷 Теперь история называется «<b>{ $title }</b>».
title-too-long = Название слишком длинное: символов в нём { $length }, а можно не больше { $limit }.
name-changed = 🔤 Готово: во всей истории { $old } теперь { $new }. Остальные слова, в том числе «он» и «она», я не менял.
