package image_test

import (
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

func TestTimesAsTyped(t *testing.T) {
	style, err := image.Options{}.Style(source.InMemory("cluster", map[string][]byte{
		"postgresql.conf":      []byte("timezone = 'UTC'\r\ndatestyle = 'iso, dmy'\r\n"),
		"postgresql.auto.conf": []byte("TimeZone = 'Europe/Paris'\n"),
	}))
	if err != nil {
		t.Fatal(err)
	}
	style.Now = datetime.FromTime(time.Date(2026, time.March, 3, 9, 0, 0, 0, time.UTC))
	want := time.Date(2026, time.March, 2, 13, 5, 0, 0, time.UTC)
	for _, text := range []string{
		" 2026-03-02 14:05 ", "2026-03-02T13:05:00Z", "2026-03-02 08:05:00.000-05", "02/03/2026 14:05", "Mar 2 2026 2:05pm", "2026-03-02 14:05 CET",
		"Mon Mar  2 13:05:00 UTC 2026", "Mon Mar  2 02:05:00 PM CET 2026", "Mon, 02 Mar 2026 13:05:00 +0000", "2 March 2026 14:05", "2026/03/02 14:05",
		"yesterday 22:05 Asia/Tokyo", "14:05", "2:05 PM", "19 hours 55 minutes AGO", image.TimePrinter(style)(want),
	} {
		if got, err := image.ParseTime(text, &style); err != nil || !got.Equal(want) {
			t.Errorf("%q is %v (%v)", text, got, err)
		}
	}
	for _, text := range []string{"9am", "today at 9 AM", "an hour ago", "2026-03-03 09:00:00,000", "noon +04"} {
		if got, err := image.ParseTime(text, &style); err != nil || !got.Equal(time.Date(2026, time.March, 3, 8, 0, 0, 0, time.UTC)) {
			t.Errorf("%q is %v (%v)", text, got, err)
		}
	}
	for _, text := range []string{"", "infinity", "25:61", "2026-02-30 14:05", "long ago", "81234"} {
		if got, err := image.ParseTime(text, &style); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
}
