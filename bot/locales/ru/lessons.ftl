## Exercises and the handout

exercise-repeats = Некоторые понадобятся не один раз.
exercise-how = <i>Пришлите ответы с номерами в ответ на это сообщение, и я их проверю.</i>
questions-heading = Вопросы
questions-fewer = { $count ->
        [0] Не получилось составить вопросы, на которые в тексте есть ясный ответ.
        [one] Получился только { $count } вопрос с ясным ответом в тексте.
        [few] Получилось только { $count } вопроса с ясным ответом в тексте.
       *[many] Получилось только { $count } вопросов с ясным ответом в тексте.
    } Чем длиннее текст, тем больше можно спросить.
handout-name = Имя
handout-date = Дата
export-docx = 📝 Рабочий лист в формате Word: его можно править.

## Marking

marking-correct = ✅ { $answer }
marking-form = 🟡 { $answer } — слово верное, но форма нужна другая: { $expected }
marking-spelling = 🟡 { $answer } — проверьте написание: { $expected }
marking-incomplete = 🟡 { $answer } — не хватает части выражения: { $expected }
marking-misplaced = ❌ { $answer } — это для другого пропуска. Здесь: { $expected }
marking-wrong = ❌ { $answer } — правильный ответ: { $expected }
marking-differs = ❔ { $answer } — сравните с моим ответом: { $expected }
marking-score = Верно: <b>{ $correct } из { $count }</b>.
marking-unanswered = Пока без ответа: { $count }.
marking-usage = Пронумеруйте ответы от 1 до { $count } и напишите каждый с новой строки.

## /help

help-lessons =
    <b>Для учёбы</b>
    Пришлите список слов, а перед ним строку вроде <i>Текст для уровня B1, 200 слов, с пропусками и 5 вопросами</i> — и я составлю урок с рабочим листом.
    /words — ваши сохранённые слова
    /quiz — повторить слова
