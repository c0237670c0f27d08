page-date = { $day }.{ $month }.{ $year }
page-label = Текст написан нейросетью
page-footer = Написано языковой моделью с помощью Collocation2Text. Это вымысел, и в нём могут быть ошибки.
