package chat

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// codeLetters leaves out those that look like digits or answers, and those of words such as S3, v2 and H1.
const codeLetters = "abdfgjkuwz"

// codeOf is an ask's short code: A1, B1 and so on. None is ever used twice.
func codeOf(number int64) string {
	count := int64(len(codeLetters))
	return strings.ToUpper(string(codeLetters[(number-1)%count])) + strconv.FormatInt((number-1)/count+1, 10)
}

// cutCode splits off what may be a short code at the start: "A1 y", "a1y", "A1：好".
func cutCode(typed string) (code, rest string, ok bool) {
	typed = trim(typed)
	letter, size := utf8.DecodeRuneInString(typed)
	letter = unicode.ToLower(narrow(letter))
	digits, rest := cutWord(typed[size:], func(r rune) bool { return '0' <= r && r <= '9' })
	if next, _ := utf8.DecodeRuneInString(rest); !strings.ContainsRune(codeLetters, letter) || digits == "" ||
		(isAlphanumeric(next) || strings.ContainsRune("./-_", next)) && !isVerdict(rest) {
		return "", "", false
	}
	return string(unicode.ToUpper(letter)) + digits, afterBreak(rest), true
}

// cutAnswerCode is cutCode that also takes the code after a bare answer: "y A1".
func cutAnswerCode(typed string) (code, rest string, ok bool) {
	if code, rest, ok = cutCode(typed); ok {
		return code, rest, true
	}
	answer, last := cutWord(trim(typed), func(r rune) bool { return !isBreak(r) })
	if code, rest, ok = cutCode(afterBreak(last)); ok && rest == "" && isShortAnswer(answer) {
		return code, answer, true
	}
	return "", "", false
}

// quotedCode finds the code in the quoted start of an ask's card.
func quotedCode(quote string) string {
	for _, mark := range []string{approvalMark, questionMark} {
		if rest, ok := strings.CutPrefix(strings.TrimLeft(quote, "*# "), mark); ok {
			code, _, _ := cutCode(rest)
			return code
		}
	}
	return ""
}
