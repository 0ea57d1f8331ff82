package prose

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/textsearch/dictionary"
)

// HeadlineOptions are those of ts_headline.
type HeadlineOptions struct {
	startSel, stopSel, fragmentDelimiter        string
	minWords, maxWords, shortWord, maxFragments int
	highlightAll                                bool
}

// ParseHeadlineOptions reads and checks a list of options. parseInteger reads an int4.
func ParseHeadlineOptions(text string, parseInteger func(string) (int, error)) (*HeadlineOptions, error) {
	list, err := dictionary.ParseOptions(text)
	if err != nil {
		return nil, err
	}
	o := &HeadlineOptions{startSel: "<b>", stopSel: "</b>", fragmentDelimiter: " ... ", minWords: 15, maxWords: 35, shortWord: 3}
	texts := map[string]*string{"startsel": &o.startSel, "stopsel": &o.stopSel, "fragmentdelimiter": &o.fragmentDelimiter}
	numbers := map[string]*int{"minwords": &o.minWords, "maxwords": &o.maxWords, "shortword": &o.shortWord, "maxfragments": &o.maxFragments}
	for _, option := range list {
		switch {
		case texts[option.Name] != nil:
			*texts[option.Name] = option.Value
		case numbers[option.Name] != nil:
			*numbers[option.Name], err = parseInteger(option.Value)
		case option.Name == "highlightall":
			o.highlightAll = slices.Contains([]string{"1", "on", "true", "t", "y", "yes"}, strings.ToLower(option.Value))
		default:
			err = sqlstate.Errorf(sqlstate.InvalidParameterValue, "unrecognized headline parameter: %q", option.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return o, o.check()
}

func (o *HeadlineOptions) check() error {
	const longestMark = 1<<15 - 1
	var problem string
	switch {
	case max(len(o.startSel), len(o.stopSel), len(o.fragmentDelimiter)) > longestMark:
		problem = "StartSel, StopSel or FragmentDelimiter is too long"
	case o.highlightAll && o.maxFragments == 0:
		return nil
	case o.minWords >= o.maxWords:
		problem = "MinWords must be less than MaxWords"
	case o.minWords <= 0:
		problem = "MinWords must be positive"
	case o.shortWord < 0:
		problem = "ShortWord must be >= 0"
	case o.maxFragments < 0:
		problem = "MaxFragments must be >= 0"
	default:
		return nil
	}
	if o.highlightAll && o.maxFragments != 0 {
		return sqlstate.Unsupported("HighlightAll with MaxFragments, where %s,", problem)
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s", problem)
}
