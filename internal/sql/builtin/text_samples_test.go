package builtin

import (
	"regexp"
	"strings"
)

var (
	regexpFlagSamples = []string{"", "g", "i", "gi", "n", "x", "z"}
	encodingSamples   = strings.Fields("UTF8 utf-8 LATIN1 windows1251 EUC_JP SQL_ASCII SJIS nonsense")

	numberTemplateSamples = strings.Split(`|9|999|0999|99099|9999.99|FM9999.99|FM990.00|FM9.099|0.0|.99|FM.99|99.|FM99.|9,999|9G999G999D99|FM9,999,990.9|`+
		`fm0,000|9.9,9|S999|999S|S9.9|9.9S|9S9|FMS999.9|FM999.9S|S0999|MI999|999MI|FM999.9MI|PL999|999PL|SG999|9SG99|999PR|FM999.9PR|0999.9PR|`+
		`L999|FML9,999.00|$999.99|999th|FM999TH|9.9th|"No. "999|999 é \"|x|FM|SS9|9..9|RN|FMrn|9V9|99V9999999999|9.99EEEE|9EEEE|FM9999999999999999999|999999999999.9999`, "|")

	formatSamples = strings.Split(`|a|%s|%s, %s|%I.%I|%L|%L %L|%%|%|%z|%é|%2$s %1$s|%2$s %s|%1$s %s|%0$s|%3$s|%5s.|%-5s.|%--5L.|%05s|`+
		`%*1s|%1$|%1|%-|%99999999999s|%1$5I|%s %s %s`, "|")
)

func init() {
	// These have no result at all outside UTF8. The command line's test of encodings has them.
	oracleExemptions = regexp.MustCompile(oracleExemptions.String() + `|normalized?\(`)
	oracleLocaleFree = regexp.MustCompile(oracleLocaleFree.String() + `|^(to_char|to_number|format|quote_\w+|pg_size_\w+|regexp_\w+)\(`)
	add := func(signatures string, position int, samples []string) {
		override := oracleArguments[0]
		override.signatures, override.position, override.samples = regexp.MustCompile(signatures), position, samples
		oracleArguments = append(oracleArguments, override)
	}
	add(`^regexp_|^substring\(text,text\)`, 1, strings.Split(`~a~,~(a)|(b)~(.)(.)~a*~\s*~(é|€)+?~^~$~\y~(?<=a).~[[:upper:]]~(\w)\1~(`, "~"))
	for position := 2; position <= 6; position++ {
		before := `^regexp_\w+\((\w+,){` + string(rune('0'+position)) + `}`
		add(before+`int4`, position, strings.Fields("0 1 1 1 2 3"))
		add(before+`text`, position, regexpFlagSamples)
	}
	add(`^regexp_replace`, 2, []string{"", `<\&>`, `\2\1\9`, `\\\a\`})
	add(`^substring\(text,text,text\)`, 1, []string{"%", `a#"%#"`, `%#"b#"%`, `%#"_+#"c`, `#"a|b`, `#"#"#"`})
	add(`^substring\(text,text,text\)`, 2, []string{"#", "", "ab"})
	add(`^format\(`, 0, formatSamples)
	add(`^format\(`, 2, []string{"", "é'", "A b"})
	add(`^to_char\((int|float|numeric)|^to_number\(`, 1, numberTemplateSamples)
	add(`^to_char\((float|numeric)`, 0, strings.Fields("0 0.5 -0.04 1 -1.25 12 113 -485.8 1000 1234.567 -9999.999 1e12 NaN"))
	add(`^to_char\(int`, 0, strings.Fields("0 1 -1 2 11 23 -485 1000 1234567 -2147483648"))
	add(`^to_number\(`, 0, strings.Split(`| |0|12|-12|+12|12-| 12.5|1,234.567|.5|$1,234|<12>|12,454.8-|x1|1 2|-|99999|1.2.3`, "|"))
	add(`^pg_size_pretty`, 0, strings.Fields("0 10239 10240 -10240 10751 10752 10485247 10485248 -10485248 11258449312612352 -9223372036854775808"))
	add(`^pg_size_bytes`, 0, []string{"", "1", " 1.5 kB ", "-.5e1mb", "1 B", "7 bytes", "2 PB", "9999999 PB", "1 x", "kB", "1e", "1."})
	add(`^unistr`, 0, strings.Split(`|é|\\|\0061\u00e9|\+01F600 \U0001F600|\D83D\DE00|\D83D|\D83Dx|\DE00|\0000|\+110000|\12|\|\u+061`, "|"))
	add(`^parse_ident`, 0, strings.Split(`|a|A.b$1| "A""b" . É |a.|.a|a..b|""|"a|a b|f(x)|1a|a.1`, "|"))
	add(`^pg_encoding_to_char`, 0, strings.Fields("-1 0 6 7 8 34 35 41 42"))
	add(`^convert|^length\(bytea,`, 1, encodingSamples)
	add(`^convert\(`, 2, encodingSamples)
	add(`^pg_char_to_encoding`, 0, append(strings.Fields("ISO-8859-15 koi8 Unicode win Shift_JIS"), encodingSamples...))
	add(`^convert\(|^convert_from|^length\(bytea,`, 0, []string{"", "a", `\x00`, `\xe9`, `\xc3a9`, `\xa4a2`, `\x98`})
	add(`^[gs]et_(bit|byte)\(bytea`, 1, strings.Fields("-1 0 1 7 15 16"))
}
