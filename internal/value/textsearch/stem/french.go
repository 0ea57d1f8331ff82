package stem

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const frenchVowels = "aeiouyâàëéêèïîôûù"

// frenchWord has a third region, RV, in which the endings of verbs lie.
type frenchWord struct {
	word
	rv int
}

var frenchUnmarked = strings.NewReplacer("I", "i", "U", "u", "Y", "y", "He", "ë", "Hi", "ï", "H", "")

// withoutElision drops the l' of l'eau, and its kin.
func withoutElision(text string) string {
	elided, rest, _ := strings.Cut(text, "'")
	if rest != "" && (elided == "qu" || len(elided) == 1 && strings.ContainsAny(elided, "cdjlmnst")) {
		return rest
	}
	return text
}

func stemFrench(text string) string {
	w := frenchWord{word: newWord(markFrenchConsonants(text), frenchVowels)}
	w.rv = w.verbRegion()
	if w.removeStandardSuffix() || w.removeIVerbEnding() || w.removeVerbEnding() {
		_ = w.replace("Y", anywhere, "i") || w.replace("ç", anywhere, "c")
	} else {
		w.removeResidue()
	}
	if w.longest("enn onn ett ell eill", anywhere) != "" {
		w.remove(w.last(), anywhere)
	}
	head := word{text: strings.TrimRightFunc(w.text, func(r rune) bool { return !w.isVowel(r) })}
	if len(head.text) < len(w.text) && head.endsIn("éè", anywhere) {
		w.text = head.before(head.last()).text + "e" + w.text[len(head.text):]
	}
	return frenchUnmarked.Replace(w.text)
}

// markFrenchConsonants writes in upper case each u, i and y that is no vowel, and a diaeresis as an H before its letter.
func markFrenchConsonants(text string) string {
	letters := []rune(text)
	isVowel := func(i int) bool { return i < len(letters) && strings.ContainsRune(frenchVowels, letters[i]) }
	is := func(i int, r rune) bool { return i < len(letters) && letters[i] == r }
	for i := 0; i < len(letters); i++ {
		if isVowel(i) && (is(i+1, 'y') || (is(i+1, 'u') || is(i+1, 'i')) && isVowel(i+2)) || is(i, 'q') && is(i+1, 'u') {
			letters[i+1] -= 'a' - 'A'
		}
		switch {
		case is(i, 'ë'):
			letters = slices.Replace(letters, i, i+1, 'H', 'e')
		case is(i, 'ï'):
			letters = slices.Replace(letters, i, i+1, 'H', 'i')
		case is(i, 'y') && isVowel(i+1):
			letters[i] = 'Y'
		}
	}
	return string(letters)
}

func (w *frenchWord) verbRegion() int {
	second, third := afterLetters(w.text, 1), afterLetters(w.text, 2)
	if strings.Trim(w.text[:third], frenchVowels) == "" || slices.Contains([]string{"par", "col", "tap"}, w.text[:afterLetters(w.text, 3)]) {
		return afterLetters(w.text, 3)
	}
	at := strings.IndexAny(w.text[second:], frenchVowels)
	if at < 0 {
		return len(w.text)
	}
	_, size := utf8.DecodeRuneInString(w.text[second+at:])
	return second + at + size
}

// The groups of frenchSuffixes, each named after its first.
const (
	ance = iota
	atrice
	logie
	usion
	ence
	ement
	ite
	ive
	eaux
	aux
	euse
	issement
	amment
	ment
)

var frenchSuffixes = []string{
	ance: "ance iqUe isme able iste eux ances iqUes ismes ables istes", atrice: "atrice ateur ation atrices ateurs ations",
	logie: "logie logies", usion: "usion ution usions utions", ence: "ence ences", ement: "ement ements", ite: "ité ités",
	ive: "ive if ives ifs", eaux: "eaux", aux: "aux", euse: "euse euses", issement: "issement issements",
	amment: "amment emment", ment: "ment ments",
}

// removeStandardSuffix reports false for an adverb even if it changed it, since a verb's ending may be left.
func (w *frenchWord) removeStandardSuffix() bool {
	group, suffix := w.longestOf(frenchSuffixes, anywhere)
	switch group {
	case ance, atrice, ite, ive:
		return w.remove(suffix, w.r2) && w.removeInner(group)
	case ement:
		return w.remove(suffix, w.rv) && w.removeInner(group)
	case logie:
		return w.replace(suffix, w.r2, "log")
	case usion:
		return w.replace(suffix, w.r2, "u")
	case ence:
		return w.replace(suffix, w.r2, "ent")
	case eaux:
		return w.replace(suffix, anywhere, "eau")
	case aux:
		return w.replace(suffix, w.r1, "al")
	case euse:
		return w.shorten(suffix, w.r1, "eux")
	case issement:
		return w.before(suffix).endsOutside(frenchVowels, anywhere) && w.remove(suffix, w.r1)
	case amment:
		w.replace(suffix, w.rv, suffix[:1]+"nt")
	case ment:
		if w.before(suffix).endsIn(frenchVowels, w.rv) {
			w.remove(suffix, anywhere)
		}
	}
	return false
}

// shorten removes a suffix in R2, and otherwise replaces it in a wider region.
func (w *frenchWord) shorten(suffix string, region int, by string) bool {
	return w.remove(suffix, w.r2) || w.replace(suffix, region, by)
}

// removeInner deals with the suffix that came before one of a group. It always reports true.
func (w *frenchWord) removeInner(group int) bool {
	switch {
	case group == atrice, group == ive && w.remove("at", w.r2), group == ite && w.has("ic", anywhere):
		w.shorten("ic", anywhere, "iqU")
	case group == ite:
		_ = w.shorten("abil", anywhere, "abl") || w.remove("iv", w.r2)
	case group == ement && w.remove("iv", w.r2):
		w.remove("at", w.r2)
	case group == ement:
		_ = w.shorten("eus", w.r1, "eux") || w.remove(w.longest("abl iqU", anywhere), w.r2) || w.replace(w.longest("ièr Ièr", anywhere), w.rv, "i")
	}
	return true
}

const frenchIVerbEndings = `îmes ît îtes i ie ies ir ira irai iraIent irais irait iras irent irez iriez irions irons iront is
	issaIent issais issait issant issante issantes issants isse issent isses issez issiez issions issons it`

func (w *frenchWord) removeIVerbEnding() bool {
	ending := w.longest(frenchIVerbEndings, w.rv)
	return w.before(ending).endsOutside(frenchVowels+"H", w.rv) && w.remove(ending, w.rv)
}

const frenchVerbEndings = `ions é ée ées és èrent er era erai eraIent erais erait eras erez eriez erions erons eront ez iez
	âmes ât âtes a ai aIent ais ait ant ante antes ants as asse assent asses assiez assions`

func (w *frenchWord) removeVerbEnding() bool {
	ending := w.longest(frenchVerbEndings, w.rv)
	if ending == "ions" {
		return w.remove(ending, w.r2)
	}
	removed := w.remove(ending, w.rv)
	if strings.HasPrefix(ending, "a") || strings.HasPrefix(ending, "â") {
		w.remove("e", w.rv)
	}
	return removed
}

func (w *frenchWord) removeResidue() {
	if w.has("His", anywhere) || w.has("s", anywhere) && w.before("s").endsOutside("aiouès", anywhere) {
		w.remove("s", anywhere)
	}
	switch suffix := w.longest("ion ier ière Ier Ière e", w.rv); suffix {
	case "ion":
		if w.before(suffix).endsIn("st", w.rv) {
			w.remove(suffix, w.r2)
		}
	case "e":
		w.remove(suffix, w.rv)
	default:
		w.replace(suffix, w.rv, "i")
	}
}
