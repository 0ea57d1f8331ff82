package token

// Kind is a type of token, by its number in pg_ts_config_map.
type Kind uint8

// The default parser's kinds.
const (
	ASCIIWord Kind = 1 + iota
	Word
	NumWord
	Email
	URL
	Host
	Scientific
	Version
	NumPart
	Part
	ASCIIPart
	Blank
	Tag
	Protocol
	NumHyphenated
	ASCIIHyphenated
	Hyphenated
	URLPath
	File
	Decimal
	Signed
	Unsigned
	Entity

	LastKind = Entity
)

// Names has what ts_token_type says of each kind.
var Names = [LastKind + 1]struct{ Alias, Description string }{
	ASCIIWord: {"asciiword", "Word, all ASCII"}, Word: {"word", "Word, all letters"}, NumWord: {"numword", "Word, letters and digits"},
	Email: {"email", "Email address"}, URL: {"url", "URL"}, Host: {"host", "Host"},
	Scientific: {"sfloat", "Scientific notation"}, Version: {"version", "Version number"},
	NumPart:   {"hword_numpart", "Hyphenated word part, letters and digits"},
	Part:      {"hword_part", "Hyphenated word part, all letters"},
	ASCIIPart: {"hword_asciipart", "Hyphenated word part, all ASCII"},
	Blank:     {"blank", "Space symbols"}, Tag: {"tag", "XML tag"}, Protocol: {"protocol", "Protocol head"},
	NumHyphenated:   {"numhword", "Hyphenated word, letters and digits"},
	ASCIIHyphenated: {"asciihword", "Hyphenated word, all ASCII"},
	Hyphenated:      {"hword", "Hyphenated word, all letters"},
	URLPath:         {"url_path", "URL path"}, File: {"file", "File or path name"}, Decimal: {"float", "Decimal notation"},
	Signed: {"int", "Signed integer"}, Unsigned: {"uint", "Unsigned integer"}, Entity: {"entity", "XML entity"},
}

// IsCompound reports whether the tokens that follow give the same text again, in parts.
func (k Kind) IsCompound() bool {
	return k == URL || k == NumHyphenated || k == ASCIIHyphenated || k == Hyphenated
}

// IsNumber reports whether the token is written in digits.
func (k Kind) IsNumber() bool {
	return k == Scientific || k == Version || k == Decimal || k == Signed || k == Unsigned
}
