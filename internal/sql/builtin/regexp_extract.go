package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// addRegexpExtraction adds the functions that use a match's extent. With only greedy quantifiers,
// both engines take the leftmost and longest. They divide it among groups differently.
func (r *registry) addRegexpExtraction() {
	r.add("substring(text,text)", withSite(func(site *Site) (Function, error) {
		finder := matchFinder{site: site}
		return fn2(func(text, pattern []byte) ([]byte, error) {
			switch err := finder.load(text, pattern, false); {
			case err != nil:
				return nil, err
			case finder.re.captures:
				return nil, finder.refuse("extracting a group of")
			}
			if span := finder.re.FindIndex(text); span != nil {
				return text[span[0]:span[1]], nil
			}
			return nil, errNull
		}), checkSearchable(site)
	}))
	replace := Function{Prepare: func(site *Site) (Kernel, error) {
		finder := matchFinder{site: site}
		return buildRows(finder.appendReplaced), checkSearchable(site)
	}}
	r.add("regexp_replace(text,text,text)", replace)
	r.add("regexp_replace(text,text,text,text)", replace)
}

// matchFinder keeps the latest pattern compiled.
type matchFinder struct {
	site       *Site
	re         *translatedRegexp
	ignoreCase bool
}

func (f *matchFinder) refuse(action string) error {
	return sqlstate.Unsupported(`%s the regular expression "%s"`, action, f.re.pattern)
}

func (f *matchFinder) load(text, pattern []byte, ignoreCase bool) (err error) {
	if f.re == nil || f.re.pattern != string(pattern) || f.ignoreCase != ignoreCase {
		if f.re, err = compileRegexp(string(pattern), f.site, ignoreCase); err != nil {
			return err
		}
		f.re.Longest()
		f.ignoreCase = ignoreCase
	}
	if f.re.lazy {
		return f.refuse("finding the shortest match of")
	}
	return f.re.checkText(text)
}

func (f *matchFinder) appendReplaced(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
	text, pattern, replacement := args[0].Bytes[row], args[1].Bytes[row], args[2].Bytes[row]
	var flags []byte
	if len(args) > 3 {
		flags = args[3].Bytes[row]
	}
	if len(bytes.Trim(flags, "gi")) > 0 {
		return nil, sqlstate.Unsupported(`the regular expression flags "%s"`, flags).WithHint("Only g and i are supported.")
	}
	if err := f.load(text, pattern, bytes.ContainsRune(flags, 'i')); err != nil {
		return nil, err
	}
	limit, end := 1, 0
	if bytes.ContainsRune(flags, 'g') {
		// The engines disagree on whether an empty match may follow another.
		if limit = -1; f.re.Match(nil) {
			return nil, f.refuse("replacing every empty match of")
		}
	}
	for _, span := range f.re.FindAllIndex(text, limit) {
		var err error
		if dst, err = f.appendExpanded(append(dst, text[end:span[0]]...), replacement, text[span[0]:span[1]]); err != nil {
			return nil, err
		}
		end = span[1]
	}
	return append(dst, text[end:]...), nil
}

// appendExpanded appends a replacement, in which \& is the match and \\ a backslash.
func (f *matchFinder) appendExpanded(dst, replacement, match []byte) ([]byte, error) {
	for i := 0; i < len(replacement); i++ {
		var escaped byte
		if replacement[i] == '\\' && i+1 < len(replacement) {
			escaped = replacement[i+1]
		}
		switch {
		case escaped >= '1' && escaped <= '9':
			return nil, f.refuse("referring to a group of")
		case escaped == '&':
			dst, i = append(dst, match...), i+1
		case escaped == '\\':
			dst, i = append(dst, '\\'), i+1
		default:
			dst = append(dst, replacement[i])
		}
		if len(dst) > maxValueSize {
			return nil, errValueTooLarge
		}
	}
	return dst, nil
}
