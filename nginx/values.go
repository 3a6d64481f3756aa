package nginx

import (
	"fmt"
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

// checkKeyCase refuses a canary key with capitals. name is the key without its prefix.
func checkKeyCase(key, name string) error {
	lowerName := strings.ToLower(name)
	if lowerName == name || !strings.HasPrefix(lowerName, nameCanary) {
		return nil
	}
	return fault.Invalid(fault.Annotation(key), "nginx ignores a key in this case; write %s", lowerName)
}

// checkRuleValue refuses a value of a header or cookie rule that nginx would
// blank while it still admits the Ingress. name is the key without its prefix.
func checkRuleValue(key, name, value string) error {
	var symbols string
	switch name {
	case nameHeader, nameHeaderValue, nameCookie:
		symbols = plainSymbols
	case nameHeaderPattern:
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
