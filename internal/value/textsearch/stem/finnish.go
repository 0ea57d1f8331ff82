package stem

import "strings"

const (
	finnishVowels     = "aeiouyäö"
	finnishConsonants = "bcdfghjklmnpqrstvwxz"
	finnishLongVowels = "aa ee ii oo uu ää öö"
	// finnishDiphthongs are the vowels other than y, with an i.
	finnishDiphthongs = "ai ei ii oi ui äi öi"
)

func stemFinnish(text string) string {
	w := newWord(text, finnishVowels)
	if particle := w.longest("kin kaan kään ko kö han hän pa pä sti", w.r1); particle == "sti" {
		w.remove(particle, w.r2)
	} else if w.before(particle).endsIn(finnishVowels+"nt", anywhere) {
		w.remove(particle, w.r1)
	}
	w.removeFinnishPossessive()
	hadCase := w.removeFinnishCase()
	w.removeFinnishComparative("mpi mpa mpä mmi mma mmä impi impa impä immi imma immä eja ejä")
	switch {
	case hadCase:
		w.remove(w.longest("i j", w.r1), w.r1)
	case w.has("t", w.r1) && w.before("t").endsIn(finnishVowels, w.r1):
		w.remove("t", w.r1)
		w.removeFinnishComparative("mma imma")
	}
	if len(w.text) < w.r1 {
		return w.text
	}
	w.tidyFinnish()
	return w.text
}

// finnishCasesBefore has the cases after which a long vowel and n is a possessive.
var finnishCasesBefore = map[string]string{"an": "ta ssa sta lla lta na", "än": "tä ssä stä llä ltä nä", "en": "lle ine"}

func (w *word) removeFinnishPossessive() {
	suffix := w.longest("si ni nsa nsä mme nne an än en", w.r1)
	cases, needsCase := finnishCasesBefore[suffix]
	if needsCase && w.before(suffix).longest(cases, anywhere) == "" || suffix == "si" && w.has("ksi", anywhere) {
		return
	}
	if w.remove(suffix, w.r1) && suffix == "ni" {
		w.replace("kse", anywhere, "ksi")
	}
}

func (w *word) removeFinnishCase() bool {
	// These count only after certain vowels. Otherwise their n alone is the ending.
	for _, ending := range [...]struct{ suffix, after string }{
		{"siin", finnishDiphthongs}, {"seen", finnishLongVowels}, {"den", finnishDiphthongs}, {"tten", finnishDiphthongs},
	} {
		if w.has(ending.suffix, w.r1) && w.before(ending.suffix).longest(ending.after, w.r1) != "" {
			return w.remove(ending.suffix, w.r1)
		}
	}
	suffix := w.longest("han hen hin hon hän hön n a ä tta ttä ta tä ssa ssä sta stä lla llä lta ltä lle na nä ksi ine", w.r1)
	rest, fits := w.before(suffix), true
	switch {
	case strings.HasPrefix(suffix, "h"):
		fits = rest.last() == suffix[1:len(suffix)-1]
	case suffix == "n" && rest.longest(finnishLongVowels+" ie", anywhere) != "":
		suffix = rest.last() + suffix
	case suffix == "a" || suffix == "ä":
		fits = rest.endsIn(finnishVowels, anywhere) && rest.before(rest.last()).endsIn(finnishConsonants, anywhere)
	case suffix == "tta" || suffix == "ttä":
		fits = rest.last() == "e"
	}
	return fits && w.remove(suffix, anywhere)
}

func (w *word) removeFinnishComparative(list string) {
	suffix := w.longest(list, w.r2)
	if !strings.HasPrefix(suffix, "m") || !w.has("po"+suffix, anywhere) {
		w.remove(suffix, w.r2)
	}
}

func (w *word) tidyFinnish() {
	if w.longest(finnishLongVowels, w.r1) != "" {
		w.remove(w.last(), w.r1)
	}
	if w.endsIn("aäei", w.r1) && w.before(w.last()).endsIn(finnishConsonants, w.r1) {
		w.remove(w.last(), w.r1)
	}
	if w.longest("oj uj", w.r1) != "" {
		w.remove("j", w.r1)
	}
	w.replace("jo", w.r1, "j")
	// A double consonant before the last vowels becomes single.
	head := word{text: strings.TrimRight(w.text, finnishVowels)}
	if last := head.last(); head.endsIn(finnishConsonants, anywhere) && head.has(last+last, anywhere) {
		w.text = head.before(last).text + w.text[len(head.text):]
	}
}
