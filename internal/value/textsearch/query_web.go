package textsearch

import "strings"

// WebSyntax reads what people type into a search box: words, "phrases", or, and a dash for not. No text is an error.
type WebSyntax struct {
	Normalize Normalizer
	// ContinuesWord reports whether the first character of a text would make the "or" before it part of a word.
	ContinuesWord func(text string) (bool, error)
	// IsSpace reports whether a character beyond ASCII ends a word.
	IsSpace func(rune) (bool, error)
}

// Parse returns the query.
func (w WebSyntax) Parse(text string) (*Tree, error) {
	blanks, err := w.blanksIn(text)
	if err != nil {
		return nil, err
	}
	var alternatives, all *Tree
	for rest := strings.TrimLeft(text, blanks+operatorCharacters); rest != ""; {
		var term *Tree
		if term, rest, err = w.term(rest, blanks); err != nil {
			return nil, err
		}
		all = And(all, term)
		rest = strings.TrimLeft(rest, blanks+operatorCharacters)
		isOr, err := w.startsWithOr(rest, blanks)
		if err != nil {
			return nil, err
		}
		if all.height > maxDepth {
			return nil, errTooDeep
		}
		if isOr {
			alternatives, all, rest = Or(alternatives, all), nil, rest[len("or"):]
		}
	}
	return Or(alternatives, all), nil
}

// blanksIn returns the spaces that a text may have.
func (w WebSyntax) blanksIn(text string) (string, error) {
	blanks := spaces
	for _, wide := range wideSpaces {
		if !strings.ContainsRune(text, wide) {
			continue
		}
		isSpace, err := w.IsSpace(wide)
		if err != nil {
			return "", err
		}
		if isSpace {
			blanks += string(wide)
		}
	}
	return blanks, nil
}

func (w WebSyntax) term(text, blanks string) (term *Tree, rest string, err error) {
	rest = strings.TrimLeft(text, blanks+operatorCharacters+"-")
	negations := strings.Count(text[:len(text)-len(rest)], "-")
	var words string
	switch {
	case negations > maxDepth:
		return nil, "", errTooDeep
	case rest == "":
		return StopWord(), "", nil
	case rest[0] == '"':
		words, rest, _ = strings.Cut(rest[1:], `"`)
	default:
		words, rest = cutWebWord(rest, blanks+operatorCharacters+`":`)
	}
	term, err = w.Normalize([]byte(words), Marks{})
	for range negations {
		term = Not(term)
	}
	return term, rest, err
}

// cutWebWord takes the first character, whatever it is.
func cutWebWord(text, stops string) (word, rest string) {
	end := strings.IndexAny(text[1:], stops)
	if end < 0 {
		return text, ""
	}
	return text[:1+end], text[1+end:]
}

// startsWithOr takes the word for an operator only if something follows the character after it.
func (w WebSyntax) startsWithOr(text, blanks string) (bool, error) {
	if len(text) <= len("or") || !strings.EqualFold(text[:2], "or") || text[2] == '-' || text[2] == '_' {
		return false, nil
	}
	continues, err := w.ContinuesWord(text[2:])
	for at := range text[2:] {
		if at > 0 {
			return !continues && strings.TrimLeft(text[2+at:], blanks) != "", err
		}
	}
	return false, err
}
