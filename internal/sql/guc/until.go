package guc

import (
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// UntilName is the parameter that chooses the moment.
const UntilName = "pgsift.until"

func untilParameter() Parameter {
	return Parameter{
		Name: UntilName, Description: "The moment that the connection reads. Empty is the one that pgsift was started at.",
		Get: func(s *Settings) string { return s.Until.String() },
		Set: func(s *Settings, text string) (err error) {
			s.Until = moment.Moment{}
			if strings.TrimSpace(text) != "" {
				s.Until, err = s.FixMoment(text, datetime.FromTime(time.Now()))
			}
			if err == nil {
				s.DB, err = s.host.DatabaseAt(s.DB, s.Until)
			}
			return err
		},
	}
}

// FixMoment reads a moment, and spells any time so that it means the same later and under other settings.
func (s *Settings) FixMoment(text string, now int64) (moment.Moment, error) {
	decoded, err := s.DB.Codec().ToUTF8(nil, []byte(text))
	if err != nil {
		return moment.Moment{}, err
	}
	at, err := moment.Parse(string(decoded))
	if err != nil || at.Time == "" {
		return at, err
	}
	style := s.Style.Datetime
	style.Now = now
	instant, err := image.ParseTime(at.Time, &style)
	return moment.Moment{Time: instant.Format("2006-01-02 15:04:05.999999-07")}, err
}
