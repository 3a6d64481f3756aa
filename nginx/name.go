package nginx

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	nameSuffix = "-canary"
	// maxStem is the room that a name has ahead of nameSuffix.
	maxStem = validation.DNS1123SubdomainMaxLength - len(nameSuffix)
)

// Name returns the name of an owner's canary of a stable Ingress. It is
// argo-rollouts' <owner>-<stable>-canary wherever that is valid and short enough.
// Otherwise it is cut to fit and carries a hash of both names.
func Name(owner, stableIngress string) string {
	stem := owner + "-" + stableIngress
	plainName := stem + nameSuffix
	if len(validation.IsDNS1123Subdomain(plainName)) == 0 {
		return plainName
	}

	sum := sha256.Sum256([]byte(strconv.Quote(owner) + stableIngress))
	hashSuffix := "-" + hex.EncodeToString(sum[:5])
	stem = strings.Map(alphanumericOrDash, strings.ToLower(stem))
	stem = truncate(stem, maxStem-len(hashSuffix))
	stem = strings.TrimRight(stem, "-")
	return strings.TrimLeft(stem+hashSuffix, "-") + nameSuffix
}

// argoName is the name that argo-rollouts gives to a canary. Two stable
// Ingresses with long names can get the same one.
func argoName(owner, stableIngress string) string {
	return truncate(owner+"-"+stableIngress, maxStem) + nameSuffix
}

func alphanumericOrDash(char rune) rune {
	if ('a' <= char && char <= 'z') || ('0' <= char && char <= '9') {
		return char
	}
	return '-'
}

func truncate(text string, length int) string {
	return text[:min(len(text), length)]
}
