package builtin

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func (r *registry) addRegexps() {
	for _, subject := range patternSubjects {
		args := "(" + subject + ",text)"
		r.add(subject+"regexeq"+args, patternMatch(regexpCompiler(false), true))
		r.add(subject+"regexne"+args, patternMatch(regexpCompiler(false), false))
		r.add(subject+"icregexeq"+args, patternMatch(regexpCompiler(true), true))
		r.add(subject+"icregexne"+args, patternMatch(regexpCompiler(true), false))
	}
	r.add("regexp_like(text,text)", patternMatch(regexpCompiler(false), true))
}

func regexpCompiler(ignoreCase bool) func(*Site) (patternCompiler, error) {
	return func(site *Site) (patternCompiler, error) {
		return func(pattern []byte) (textMatcher, error) {
			return compileRegexp(string(pattern), site, ignoreCase)
		}, checkSearchable(site)
	}
}

func compileRegexp(pattern string, site *Site, ignoreCase bool) (textMatcher, error) {
	t := regexpTranslator{rest: pattern, collation: site.Collation, ignoreCase: ignoreCase}
	singleByte := site.Style.SingleByte
	var compiled *regexp.Regexp
	if t.translate() && (!singleByte || !slices.ContainsFunc([]byte(pattern), localeDependent)) {
		compiled, _ = regexp.Compile(t.out.String()) // What Go rejects is refused like the rest.
	}
	if compiled == nil {
		return nil, sqlstate.Unsupported(`the regular expression "%s"`, pattern).
			WithHint(`Supported are literals, ".", "^", "$", brackets, groups, "|", quantifiers, and the classes \d, \s and \w.`)
	}
	needsASCII := singleByte || t.usesClasses && !site.Collation.ASCIICtype()
	return func(text []byte) (bool, error) {
		if needsASCII && slices.ContainsFunc(text, localeDependent) {
			return false, sqlstate.Unsupported(`matching the regular expression "%s" against text that is not ASCII`, pattern).
				WithHint(`In a UTF8 database, add COLLATE "C", under which only ASCII characters belong to classes.`)
		}
		return compiled.Match(text), nil
	}, nil
}

// localeDependent reports whether locales disagree on a byte's classes. ICU counts four separators as spaces.
func localeDependent(b byte) bool { return b >= utf8.RuneSelf || b >= 0x1C && b <= 0x1F }
