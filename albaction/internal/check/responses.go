package check

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// A nil part of a redirectConfig stays as it is in the request.
type redirectConfig struct {
	Protocol, Host, Port, Path, Query *string
	StatusCode                        string
}

// These values keep a part of the request, as leaving the part out does.
const (
	sameProtocol = "#{protocol}"
	sameHost     = "#{host}"
	samePort     = "#{port}"
	samePath     = "/#{path}"
	sameQuery    = "#{query}"
)

type fixedResponseConfig struct{ StatusCode, ContentType, MessageBody string }

// AWS's limits on a redirect and on a fixed response, from the API reference of
// Elastic Load Balancing.
const (
	maxRedirectPart = 128
	maxMessageBody  = 1024
)

var (
	responseStatus = regexp.MustCompile(`^[245]\d\d$`)
	contentTypes   = []string{"text/plain", "text/css", "text/html", "application/javascript", "application/json"}
)

// checkResponse checks an action that the load balancer controller accepts as a
// redirect or a fixed response. It returns the config if it is a redirect.
func (c *checker) checkResponse(key annotationKey) *redirectConfig {
	var action struct {
		Type                string
		RedirectConfig      redirectConfig
		FixedResponseConfig fixedResponseConfig
	}
	err := json.Unmarshal([]byte(c.ing.Annotations[key.text]), &action)
	if err != nil {
		c.findings.Add(CodeInvalidAction, key.path(), "not a valid action (%v); correct or remove the annotation", err)
		return nil
	}
	if action.Type == "redirect" {
		c.checkActionMembers(key, &redirectLayout)
		c.checkRedirect(key.path().Child("redirectConfig"), &action.RedirectConfig)
		return &action.RedirectConfig
	}
	c.checkActionMembers(key, &fixedResponseLayout)
	c.checkFixedResponse(key.path().Child("fixedResponseConfig"), action.FixedResponseConfig)
	return nil
}

func (c *checker) checkRedirect(path *field.Path, config *redirectConfig) {
	if config.StatusCode != "HTTP_301" && config.StatusCode != "HTTP_302" {
		c.refuseValue(path.Child("statusCode"), "HTTP_301 or HTTP_302")
	}
	protocol := ptr.Deref(config.Protocol, sameProtocol)
	if protocol != "HTTP" && protocol != "HTTPS" && protocol != sameProtocol {
		c.refuseValue(path.Child("protocol"), "HTTP, HTTPS or "+sameProtocol)
	}
	port := ptr.Deref(config.Port, samePort)
	number, err := strconv.ParseUint(port, 10, 16)
	if port != samePort && (err != nil || number == 0) {
		c.refuseValue(path.Child("port"), "a port from 1 to 65535, or "+samePort)
	}
	host := ptr.Deref(config.Host, sameHost)
	if host == "" || len(host) > maxRedirectPart || strings.Contains(host, "/") {
		c.refuseValue(path.Child("host"), "a host name of 1 to 128 characters, without a scheme or a path")
	}
	urlPath := ptr.Deref(config.Path, samePath)
	if !strings.HasPrefix(urlPath, "/") || utf8.RuneCountInString(urlPath) > maxRedirectPart {
		c.refuseValue(path.Child("path"), "a path that starts with / and has at most 128 characters")
	}
	if utf8.RuneCountInString(ptr.Deref(config.Query, sameQuery)) > maxRedirectPart {
		c.refuseValue(path.Child("query"), "at most 128 characters")
	}
}

func (c *checker) checkFixedResponse(path *field.Path, config fixedResponseConfig) {
	if !responseStatus.MatchString(config.StatusCode) {
		c.refuseValue(path.Child("statusCode"), "a 2XX, 4XX or 5XX code")
	}
	if config.ContentType != "" && !slices.Contains(contentTypes, config.ContentType) {
		c.refuseValue(path.Child("contentType"), "one of "+strings.Join(contentTypes, ", "))
	}
	if utf8.RuneCountInString(config.MessageBody) > maxMessageBody {
		c.refuseValue(path.Child("messageBody"), "at most 1024 characters")
	}
}

func (c *checker) refuseValue(path *field.Path, accepted string) {
	c.findings.Add(CodeInvalidAction, path, "AWS refuses this value; write %s", accepted)
}
