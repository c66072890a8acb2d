from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from brain.core.base.phrases import Markdown, phrase
from wolfeel import Context, Effect, Option, tool


class Choice(BaseModel):
    label: Annotated[str, Field(min_length=1, max_length=200)]
    description: str = ""


def _labelled(value: Any) -> Any:
    return value if isinstance(value, dict) else {"label": str(value)}


class Question(BaseModel):
    question: str
    options: Annotated[
        list[Annotated[Choice, BeforeValidator(_labelled), WithJsonSchema({"type": "string"})]],
        Field(min_length=2, max_length=5),
    ]
    details: str = ""


@tool(Effect.READ, core=True, in_groups=True, alone=True, secrets="keep")
async def ask_user(context: Context, questions: Annotated[list[Question], Field(min_length=1, max_length=10)]) -> str:
    """Ask the user and wait. They pick an option or write their own answer."""
    answers = []
    for number, asked in enumerate(questions, 1):
        text = Markdown("\n\n".join(filter(None, (asked.question, asked.details))))
        if len(questions) > 1:
            text = phrase("({number}/{count}) {text}", number=number, count=len(questions), text=text)
        answer = await context.ask(text, [Option(o.label, o.label, o.description) for o in asked.options])
        if answer is None:
            answers.append("The owner left the rest unanswered and wrote a message instead.")
            break
        answers.append(f"{asked.question}\nAnswer: {answer}")
    return "\n\n".join(answers)
