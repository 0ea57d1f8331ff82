package datetime

import (
	"strings"

	"github.com/pgsift/pgsift/internal/format/version"
)

// The abbreviations are PostgreSQL's default set. Each has a space on both sides.

var fixedAbbreviations = [...]struct {
	minutesEast int64
	labels      string
}{
	{-600, " HST TAHT "}, //nolint:misspell // Tahiti.
	{-570, " MART "},
	{-540, " AKST GAMT "},
	{-480, " AKDT PST "},
	{-420, " MST PDT "},
	{-360, " CST GALT MDT "},
	{-300, " ACT CDT COT EST PET "},
	{-240, " AMT AST BOT EDT "},
	{-210, " NFT NST "},
	{-180, " ADT BRA BRT CLST GFT PMST PYST UYT WGT "},
	{-150, " NDT "},
	{-120, " BRST FNT PMDT UYST WGST "},
	{-60, " AZOT EGT FNST "},
	{0, " AZOST EGST GMT UCT UT UTC WET Z ZULU "},
	{60, " BST CET MET MEZ WAT WETDST "},
	{120, " BDST CEST CETDST EET IST MEST MESZ METDST SAST "},
	{180, " EAT EEST EETDST FET IDT "},
	{210, " IRT "},
	{240, " MSD MUT RET SCT "},
	{270, " AFT "},
	{300, " MUST MVT PKT TFT TJT UZT "},
	{345, " NPT "},
	{360, " ALMT BDT BTT KGST PKST UZST XJT YEKST "},
	{390, " MMT "},
	{420, " ALMST CXT ICT WAST "},
	{480, " AWST BNT BORT CCT HKT MYT PHT WADT "},
	{525, " ACWST "},
	{540, " AWSST JAYT JST KST PWT ULAST WDT "},
	{570, " ACST CAST "},
	{600, " AEST CHUT DDUT KDT LIGT MPT PGT TRUT YAPT "},
	{630, " ACDT ACSST CADT LHST SADT "},
	{660, " AEDT AESST PONT VUT "},
	{720, " FJT GILT MHT NZST NZT TVT WAKT WFT "},
	{765, " CHAST "},
	{780, " FJST NZDT TOT "},
	{825, " CHADT "},
}

// changingAbbreviations have meant different offsets over a zone's history.
var changingAbbreviations = [...]struct{ zone, labels string }{
	{"America/Argentina/Buenos_Aires", " ARST ART "},
	{"America/Asuncion", " PYT "},
	{"America/Caracas", " VET "},
	{"America/Guyana", " GYT "},
	{"America/Santiago", " CLT "},
	{"Antarctica/Davis", " DAVT "},
	{"Antarctica/Mawson", " MAWT "},
	{"Asia/Anadyr", " ANAST ANAT "},
	{"Asia/Ashgabat", " TMT "},
	{"Asia/Baku", " AZST AZT "},
	{"Asia/Bishkek", " KGT "},
	{"Asia/Colombo", " LKT "},
	{"Asia/Irkutsk", " IRKST IRKT "},
	{"Asia/Kamchatka", " PETST PETT "},
	{"Asia/Krasnoyarsk", " KRAST KRAT "},
	{"Asia/Magadan", " MAGST MAGT "},
	{"Asia/Novosibirsk", " NOVST NOVT "},
	{"Asia/Omsk", " OMSST OMST "},
	{"Asia/Singapore", " SGT "},
	{"Asia/Tbilisi", " GEST GET "},
	{"Asia/Ulaanbaatar", " ULAT "},
	{"Asia/Vladivostok", " VLAST VLAT "},
	{"Asia/Yakutsk", " YAKST YAKT "},
	{"Asia/Yekaterinburg", " YEKT "},
	{"Asia/Yerevan", " AMST "},
	{"Atlantic/Stanley", " FKST FKT "},
	{"Australia/Lord_Howe", " LHDT "},
	{"Europe/Moscow", " MSK "},
	{"Europe/Volgograd", " VOLT "},
	{"Indian/Chagos", " IOT "},
	{"Pacific/Easter", " EASST EAST "},
	{"Pacific/Fakaofo", " TKT "},
	{"Pacific/Kiritimati", " LINT "},
	{"Pacific/Kosrae", " KOST "},
	{"Pacific/Niue", " NUT "},
	{"Pacific/Rarotonga", " CKT "},
}

const (
	// contestedAbbreviations mean, or have meant, another offset in some IANA zone than in the default set.
	contestedAbbreviations = " ACST AMT AST BDT BST CAST CDT CST EAST HST IST KDT KST MMT MPT MSK MST NDT NPT NST NZST PDT PST PWT SAST TMT WAST WET "
	// universalAbbreviations mean UTC in any set.
	universalAbbreviations = " GMT UCT UT UTC Z ZULU "
)

// abbreviatedZone returns nil for an unknown abbreviation. The session zone's own
// labels come first: CST is China's in Asia/Shanghai.
func (s *Style) abbreviatedZone(text string) *Zone {
	label := upperASCII(text)
	if zone := s.Zone().labelled(label); zone != nil && s.Release.Has(version.SessionZoneAbbreviations) {
		return zone
	}
	if strings.Contains(label, " ") {
		return nil
	}
	padded := " " + label + " "
	switch {
	case s.Doubts.Zone != nil && s.Release.Has(version.SessionZoneAbbreviations) && strings.Contains(contestedAbbreviations, padded):
		return s.Zone()
	case s.Doubts.Abbreviations != nil && onlyOf(lowerASCII(label), letters) && !strings.Contains(universalAbbreviations, padded):
		return doubtfulZone(s.Doubts.Abbreviations)
	}
	for _, entry := range &fixedAbbreviations {
		if strings.Contains(entry.labels, padded) {
			return fixedZone(label, label, entry.minutesEast*60)
		}
	}
	for _, entry := range &changingAbbreviations {
		if strings.Contains(entry.labels, padded) {
			if zone := s.namedZone(entry.zone); zone != nil {
				return zone.pin(label)
			}
		}
	}
	return nil
}
