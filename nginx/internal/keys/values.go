package keys

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// These are the characters, beside letters and digits, that nginx allows in a value.
const (
	plainSymbols   = " -._~/:"
	patternSymbols = `-._~/:^$[](){}*+?|&=\`
	hashBySymbols  = " -_${}"
)

// CheckCase refuses a canary key with capitals.
func (p Prefix) CheckCase(key string) error {
	name := p.Name(key)
	lowerName := strings.ToLower(name)
	if lowerName == name || !strings.HasPrefix(lowerName, Canary) {
		return nil
	}
	return fault.Invalid(fault.Annotation(key), "nginx ignores a key with upper-case letters; write %s", lowerName)
}

// CheckRuleValue refuses a value of a header or cookie rule that nginx would
// blank while it still admits the Ingress. It accepts any value of another key.
func (p Prefix) CheckRuleValue(key, value string) error {
	var symbols string
	switch p.Name(key) {
	case Header, HeaderValue, Cookie:
		symbols = plainSymbols
	case HeaderPattern:
		symbols = patternSymbols
	default:
		return nil
	}
	if value != "" && strings.TrimSpace(value) == "" {
		return field.Invalid(fault.Annotation(key), value,
			"nginx silently blanks a value of only spaces; write a value, or remove the key")
	}
	char, found := firstForbidden(value, symbols)
	if found {
		return field.Invalid(fault.Annotation(key), value,
			fmt.Sprintf("nginx silently blanks a value with %q; use letters, digits and `%s`", char, symbols))
	}
	return nil
}

// CheckHashBy refuses a value of upstream-hash-by for which nginx drops the Ingress.
func CheckHashBy(key, value string) error {
	char, found := firstForbidden(value, hashBySymbols)
	if !found {
		return nil
	}
	return field.Invalid(fault.Annotation(key), value,
		fmt.Sprintf("nginx drops the whole canary for a value with %q; use letters, digits and `%s`", char, hashBySymbols))
}

// pcreFaults are the faults in a regular expression that Go's parser shares with
// PCRE, which nginx uses. PCRE accepts much else that Go refuses, such as a lookahead.
var pcreFaults = []syntax.ErrorCode{
	syntax.ErrMissingBracket,
	syntax.ErrMissingParen,
	syntax.ErrMissingRepeatArgument,
	syntax.ErrTrailingBackslash,
	syntax.ErrUnexpectedParen,
}

// CheckPattern refuses a header pattern that is not a regular expression.
func CheckPattern(key, pattern string) error {
	_, err := syntax.Parse(pattern, syntax.Perl)
	var syntaxErr *syntax.Error
	if !errors.As(err, &syntaxErr) || !slices.Contains(pcreFaults, syntaxErr.Code) {
		return nil
	}
	return field.Invalid(fault.Annotation(key), pattern,
		fmt.Sprintf("no header matches it, since it is not a regular expression (%s); correct it", syntaxErr.Code))
}

// firstForbidden finds a character that is not an ASCII letter, a digit or one of symbols.
func firstForbidden(value, symbols string) (char rune, found bool) {
	for _, char := range value {
		if !isAlphanumeric(char) && !strings.ContainsRune(symbols, char) {
			return char, true
		}
	}
	return 0, false
}

func isAlphanumeric(char rune) bool {
	isLetter := ('a' <= char && char <= 'z') || ('A' <= char && char <= 'Z')
	isDigit := '0' <= char && char <= '9'
	return isLetter || isDigit
}
