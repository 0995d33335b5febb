"""The words with which replies in other languages than English state an answer. Add a row to read another."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Language(NamedTuple):
    """One language's words, each as alternatives in lower case with `|` between them."""

    answer: str
    """These take no patterns, since a reply is first searched for them as they are."""
    qualifiers: str = ""
    """What may stand between `answer` and its colon or verb, as `correcta` does in `la respuesta correcta es`."""
    verbs: str = ""
    """What announces the answer in a sentence."""


_LANGUAGES = {
    "Spanish": Language("respuesta|opción correcta", "final|correcta|más probable", "es|sería|será"),
    "Portuguese": Language("resposta|opção correta|alternativa correta", "final|correta|certa", "é|seria|será"),
    "French": Language("réponse", "finale|correcte|exacte", "est|serait"),
    "Italian": Language("risposta", "finale|corretta|esatta|giusta", "è"),
    "German": Language("antwort|endergebnis", "", "ist|lautet|wäre"),
    "Dutch": Language("antwoord", "", "is|luidt"),
    "Swedish and Danish": Language("svaret|svar", "", "är|er"),
    "Polish": Language("odpowiedź|odpowiedzią", "końcowa|poprawna", "to|jest|brzmi"),
    "Russian": Language("ответом|ответ", "", "это|является|будет|[-–—]"),
    "Ukrainian": Language("відповідь", "", "це|[-–—]"),
    "Turkish": Language("cevap|yanıt", "", r"(?=\(?[A-J]\b)"),
    "Indonesian": Language("jawabannya|jawaban", "akhir|yang benar|yang tepat", "adalah"),
    "Vietnamese": Language("đáp án|câu trả lời", "đúng|cuối cùng", "là"),
    "Swahili": Language("jibu", "sahihi", "ni"),
    "Arabic": Language("الإجابة|الاجابة|الجواب", "الصحيحة|الصحيح|النهائية", "هي|هو"),
    "Hebrew": Language("תשובה", "הנכונה", "היא"),
    "Hindi": Language("उत्तर|जवाब", "", r"है(?![।.])|(?=\(?[A-J\d])"),
    "Bengali": Language("উত্তর", "", "হলো|হল"),
    "Thai": Language("คำตอบ", "ที่ถูกต้อง|สุดท้าย", "คือ"),
    "Chinese": Language(
        "答案|正确选项|正確選項|答",
        "应该|應該|应|應|就|可能",
        "是(?!否|什|多少|根据|根據|通过|通過|基于|正确|正確|对|對|错|錯)|为|為|选|選",
    ),
    "Chinese, choosing": Language("选|選", "择|擇", r"(?=[(（*]*[A-JＡ-Ｊ])"),
    "Japanese": Language("答え|正解|回答|解答", "", "は、?"),
    "Korean": Language("정답|답변|답", "", "은"),
}

YES_WORDS = "sí|oui|ja|sim|sì|да|是的|是|对|對|はい|예|네|verdadero|vrai|wahr"
NO_WORDS = "non|nein|nee|não|нет|不是|否|错|錯|いいえ|아니요|falso|faux|falsch"
OPTION_WORDS = (
    r"(?:la |a |l')?(?:opción|opção|option|opzione|letra|lettre|alternativa|вариант) "
    r"|la |a (?=(?-i:[A-J])\W*$)|选项|選項"
)
"""What may come before an option's letter: the `la opción ` of `la opción B`."""
AND_WORDS = "y|o|e|et|ou|und|oder|и|или|和|或者|或|与|與|及|と|と、|または|또는"
"""What joins the letters of two options: the `y` of `B y D`."""
REASON_WORDS = ",? (?:porque|ya que|parce que|perché|weil|denn|потому что) |，?因[为為]|です|입니다|이다"
"""What follows an answer when a reason begins or its sentence closes."""
_DENIAL = re.compile(
    r"(?i)(?:[不别別]\w{0,2}|[错錯][误誤]的?|如果\w{0,2}|若"
    r"|falsche |mauvaise |неправильный |неверный |onjuiste )$"
)
"""What precedes an answer that the reply speaks against: the `falsche ` of `die falsche Antwort`."""
_DENIAL_REACH = 15
_OR_BETWEEN_NUMBERS = re.compile(r"(?<=\d)(?: (?:o|ou|oder|или) | ?或者? ?)(?=\d)")


def _marker(language: Language) -> re.Pattern[str]:
    qualifiers = f"(?: ?(?:{language.qualifiers})){{0,2}}" if language.qualifiers else ""
    verbs = f"| ?(?:{language.verbs})(?!(?<=[a-zà-ÿа-я])[a-zà-ÿа-я])" if language.verbs else ""
    colon = r"(?P<label>[*_ 】\]]{0,4}[:：]|】)"
    return re.compile(rf"(?<![a-zа-я])(?:{language.answer}){qualifiers}(?:{colon}{verbs})", re.I)


_MARKERS = [(language.answer.split("|"), language) for language in _LANGUAGES.values()]
_IN_ASCII = [([word for word in words if word.isascii()], language) for words, language in _MARKERS]


def markers_in(text: str) -> Iterator[re.Match[str]]:
    """Yield the words that announce an answer in these languages. The group `label` is set unless they are prose."""
    lowered = text.lower()
    for words, language in _IN_ASCII if text.isascii() else _MARKERS:
        if any(word in lowered for word in words):
            for marker in _marker(language).finditer(text):
                if not _DENIAL.search(text[max(0, marker.start() - _DENIAL_REACH) : marker.start()]):
                    yield marker


def with_english_or(line: str) -> str:
    """Return `45 o 54` as `45 or 54`, for which neither number stands."""
    return _OR_BETWEEN_NUMBERS.sub(" or ", line)
