"""Asking once, for all the files that leave a thing open."""

from collections.abc import Callable
from functools import partial

from specstudio.gui.widgets.view import View
from specstudio.io.spectra import Doubt
from specstudio.project.corrections import answer, answers_to, open_questions
from specstudio.project.notices import Told, sentence

_MOST_BUTTONS = 4


def ask_questions(view: View, show_files: Callable[[Doubt], object]) -> None:
    def give(doubt: Doubt, value: str) -> None:
        view.run(f"answer {doubt}", "Reading files again", partial(answer, view.project, doubt, value))

    def done(questions: Told) -> None:
        view.messages.clear(*(f"doubt {doubt}" for doubt in Doubt))
        for notice, names in questions.items():
            doubt = Doubt(notice.topic)
            answers = answers_to(doubt)
            buttons = [
                (value.capitalize(), partial(give, doubt, value))
                for value in answers
                if len(answers) <= _MOST_BUTTONS
            ]
            other = "Show" if buttons else "Answer…", partial(show_files, doubt)
            view.messages.warning(f"doubt {doubt}", sentence(notice, names), *buttons, other)

    view.run(
        "questions", "Checking the raw files", lambda _: open_questions(view.project), done, optional=False
    )
