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
	r.addSimilar()
	r.addRegexpExtraction()
	r.add("regexp_like(text,text)", patternMatch(regexpCompiler(false), true))
}

func regexpCompiler(ignoreCase bool) func(*Site) (patternCompiler, error) {
	return func(site *Site) (patternCompiler, error) {
		return func(pattern []byte) (textMatcher, error) {
			re, err := compileRegexp(string(pattern), site, ignoreCase)
			if err != nil {
				return nil, err
			}
			return re.match, nil
		}, checkSearchable(site)
	}
}

// translatedRegexp is a PostgreSQL regular expression, compiled for Go's engine.
type translatedRegexp struct {
	*regexp.Regexp
	pattern string
	// needsASCII is set if the translation holds only for ASCII text.
	needsASCII bool
	// captures and lazy are set if it has a capturing group, or a quantifier that prefers less.
	captures, lazy bool
}

func compileRegexp(pattern string, site *Site, ignoreCase bool) (*translatedRegexp, error) {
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
	return &translatedRegexp{compiled, pattern, singleByte || t.usesClasses && !site.Collation.ASCIICtype(), t.captures, t.lazy}, nil
}

func (re *translatedRegexp) checkText(text []byte) error {
	if re.needsASCII && slices.ContainsFunc(text, localeDependent) {
		return sqlstate.Unsupported(`matching the regular expression "%s" against text that is not ASCII`, re.pattern).
			WithHint(`In a UTF8 database, add COLLATE "C", under which only ASCII characters belong to classes.`)
	}
	return nil
}

func (re *translatedRegexp) match(text []byte) (bool, error) {
	return re.Match(text), re.checkText(text)
}

// localeDependent reports whether locales disagree on a byte's classes. ICU counts four separators as spaces.
func localeDependent(b byte) bool { return b >= utf8.RuneSelf || b >= 0x1C && b <= 0x1F }
