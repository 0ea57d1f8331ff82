package stem

import (
	"strings"
	"unicode/utf8"
)

const germanVowels = "aeiouyäöü"

var (
	// qu stays as it is, so that "quelle" gets no umlaut.
	germanUmlauts = strings.NewReplacer("ß", "ss", "ae", "ä", "oe", "ö", "qu", "qu", "ue", "ü")
	germanPlain   = strings.NewReplacer("Y", "y", "U", "u", "ä", "a", "ö", "o", "ü", "u")
)

// newGermanicWord leaves at least three letters before R1.
func newGermanicWord(text, vowels string) word {
	w := newWord(text, vowels)
	w.r1 = max(w.r1, afterLetters(text, 3))
	return w
}

// markGermanConsonants writes u and y in upper case between vowels.
func markGermanConsonants(text string) string {
	letters := []rune(text)
	for i := 1; i+1 < len(letters); i++ {
		between := strings.ContainsRune(germanVowels, letters[i-1]) && strings.ContainsRune(germanVowels, letters[i+1])
		if between && (letters[i] == 'u' || letters[i] == 'y') {
			letters[i] -= 'a' - 'A'
		}
	}
	return string(letters)
}

func stemGerman(text string, revised bool) string {
	text = strings.ReplaceAll(markGermanConsonants(text), "ß", "ss")
	inflections := "em ern er e en es s"
	if revised {
		text, inflections = germanUmlauts.Replace(text), inflections+" erin erinnen ln lns"
	}
	w := newGermanicWord(text, germanVowels)
	switch suffix := w.longest(inflections, anywhere); suffix {
	case "e", "en", "es":
		if w.remove(suffix, w.r1) {
			w.replace("niss", anywhere, "nis")
		}
	case "s":
		if w.before(suffix).endsIn("bdfghklmnrt", anywhere) {
			w.remove(suffix, w.r1)
		}
	case "ln", "lns":
		w.replace(suffix, w.r1, "l")
	default:
		if !revised || !w.has("system", anywhere) {
			w.remove(suffix, w.r1)
		}
	}
	suffix := w.longest("en er est st", anywhere)
	if rest := w.before(suffix); suffix != "st" || rest.endsIn("bdfghklmnt", anywhere) && utf8.RuneCountInString(rest.text) > 3 {
		w.remove(suffix, w.r1)
	}
	w.removeGermanDerivation()
	return germanPlain.Replace(w.text)
}

func (w *word) removeGermanDerivation() {
	removeUnlessAfterE := func(suffix string) {
		if !w.has("e"+suffix, anywhere) {
			w.remove(suffix, w.r2)
		}
	}
	switch suffix := w.longest("end ung ig ik isch lich heit keit", anywhere); suffix {
	case "end", "ung":
		if w.remove(suffix, w.r2) {
			removeUnlessAfterE("ig")
		}
	case "ig", "ik", "isch":
		removeUnlessAfterE(suffix)
	case "lich", "heit":
		if w.remove(suffix, w.r2) {
			w.remove(w.longest("er en", anywhere), w.r1)
		}
	case "keit":
		if w.remove(suffix, w.r2) {
			w.remove(w.longest("lich ig", anywhere), w.r2)
		}
	}
}

const swedishInflections = `a arna erna heterna orna ad e ade ande arne are aste en anden aren heten ern ar er heter or
	as arnas ernas ornas es ades andes ens arens hetens erns at andet het ast s`

func stemSwedish(text string, revised bool) string {
	w := newGermanicWord(text, "aeiouyäåö")
	suffix := w.longest(swedishInflections, w.r1)
	if suffix != "s" || w.before(suffix).endsIn("bcdfghjklmnoprtvy", anywhere) {
		w.remove(suffix, w.r1)
	}
	if w.longest("dd gd nn dt gt kt tt", w.r1) != "" {
		w.remove(w.last(), anywhere)
	}
	losesT := w.has("löst", w.r1)
	if revised {
		losesT = w.has("öst", w.r1) && w.before("öst").endsIn("iklnprtuv", anywhere)
	}
	if losesT || w.has("fullt", w.r1) {
		w.remove("t", anywhere)
	} else {
		w.remove(w.longest("lig ig els", w.r1), w.r1)
	}
	return w.text
}
