command-words = Ваши слова: посмотреть, добавить, убрать
command-quiz = Повторить слова

## /words

spellings-words-remove = удалить, удали, убрать, убери
spellings-words-add = добавить, добавь
words-empty =
    Сохранённых слов пока нет. Пришлите список после команды, лучше с переводом:
    <code>/words delay - задержка
    suitcase - чемодан</code>
    Можно и файлом с подписью /words.
words-heading = 📚 <b>Ваши слова</b>: { $count }. Пора повторить: { $due }.
words-usage =
    Добавить: <code>/words delay - задержка</code>
    Убрать: <code>/words удалить delay</code>
words-private = Сохранённые слова и повторение — в личном чате со мной.
words-added = { $count ->
        [0] Новых слов нет.
        [one] 💾 Сохранил { $count } новое слово.
        [few] 💾 Сохранил { $count } новых слова.
       *[many] 💾 Сохранил { $count } новых слов.
    } Всего в /words: { $total }.
words-updated = Обновлено переводов: { $count }.
words-over-limit = Я храню не больше { $limit } слов, поэтому не поместилось: { $count }.
words-skipped = Эти строки я не сохранил ({ $count }): { $lines }
words-removed = 🗑 Убрал: { $words }
words-not-saved = Среди ваших слов этого нет: { $words }
words-restored = Вернул, вместе с результатами повторений.
words-confirm-clear = Убрать все ваши слова ({ $count }) вместе с результатами повторений?
words-export = Ваши слова с примерами из ваших историй. В Anki выберите «Файл → Импортировать» и тип записи «Простая».
words-none-for-story = У вас нет сохранённых слов, с которыми я мог бы написать историю. Добавьте их через /words.
button-words = 📚 Открыть мои слова
button-words-save = 💾 Сохранить слова
button-words-save-deck = 💾 Сохранить весь список ({ $count })
button-words-edit = 🗑 Убрать…
button-words-clear = 🗑 Убрать все
button-words-restore = ↩️ Вернуть
button-words-export = 📤 Файл для Anki
button-due-story = ✍️ История с ними

## /quiz

quiz-progress = <b>{ $number }/{ $count }.</b>
quiz-retry = <b>Ещё раз.</b>
quiz-gap =
    Вставьте пропущенное в нужной форме:
    { $sentence }
    <i>Подсказка: { $hint }</i>
quiz-translation =
    Напишите слово или выражение, которое значит:
    <i>{ $hint }</i>
quiz-correct = ✅ Верно: <b>{ $expected }</b>
quiz-form = 🟡 Слово то, но форма нужна другая: <b>{ $expected }</b>.
quiz-spelling = 🟡 Почти. Пишется так: <b>{ $expected }</b>.
quiz-incomplete = 🟡 Это только часть. Целиком: <b>{ $expected }</b>.
quiz-wrong = ❌ Нет, правильно — <b>{ $expected }</b>.
quiz-other-word = А «{ $word }» значит «{ $meaning }».
quiz-synonym = «{ $word }» тоже подходит, но я загадал другое слово из вашего списка.
quiz-revealed = Ответ: <b>{ $expected }</b>.
quiz-old-question = Этот вопрос уже позади.
quiz-score = 🏁 С первой попытки — <b>{ $correct } из { $count }</b>.
quiz-more-due = Осталось повторить: { $count }.
quiz-next-due = Сейчас повторять нечего. Следующие слова — { $days ->
        [1] завтра
        [one] через { $days } день
        [few] через { $days } дня
       *[many] через { $days } дней
    }.
quiz-needs-story = У слов, которые пора повторить ({ $count }), нет перевода, и в ваших историях их нет. Давайте я напишу с ними историю: тогда /quiz спросит их по её предложениям.
button-quiz = 🧠 Повторить
button-quiz-more = 🧠 Повторять дальше
button-quiz-reveal = 🤷 Не знаю
button-quiz-stop = ⏹ Закончить

## The daily reminder

reminder-on = 🔔 Буду напоминать каждый день примерно в это время, если есть что повторить.
reminder-off = 🔕 Больше не напоминаю.
reminder-due = 🔔 Пора повторить { $count } { $count ->
        [one] слово
        [few] слова
       *[many] слов
    }.
reminder-last = Вы не занимались уже неделю, так что это последнее напоминание.
button-reminder-on = 🔔 Напоминать каждый день
button-reminder-off = 🔕 Не напоминать
