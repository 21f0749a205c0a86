package text

import (
	"errors"
	"fmt"
	"strings"
)

// Translated is an error that can reach the phone, and so has its words in Chinese too.
type Translated interface {
	error
	Chinese() string
}

type phrase struct {
	en, zh string
	cause  error
}

func (p *phrase) Error() string   { return p.en }
func (p *phrase) Chinese() string { return p.zh }
func (p *phrase) Unwrap() error   { return p.cause }

// Error is errors.New in both languages.
func Error(en, zh string) error { return &phrase{en: en, zh: zh} }

// Errorf is fmt.Errorf in both languages. Each error among the arguments is translated in its turn.
func Errorf(en, zh string, args ...any) error {
	translated := make([]any, len(args))
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			arg = errors.New(Chinese.Explain(err))
		}
		translated[i] = arg
	}
	cause := fmt.Errorf(en, args...)
	return &phrase{cause.Error(), fmt.Errorf(zh, translated...).Error(), cause}
}

// Explain gives an error's words in this language, as far as they are Translated.
func (l Lang) Explain(err error) string {
	if known, ok := errors.AsType[Translated](err); ok && l == Chinese {
		return strings.Replace(err.Error(), known.Error(), known.Chinese(), 1)
	}
	return err.Error()
}
