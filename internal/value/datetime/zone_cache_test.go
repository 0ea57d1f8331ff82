package datetime

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestCachedPeriodsAreTheRules(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"Europe/Paris", "Africa/Casablanca", "Africa/Cairo", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"} {
		rules, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		zone := ruledZone(name, rules, false)
		for range 20000 {
			near, _ := zone.nextChange((random.Int64N(200*366) - 100*366) * secondsPerDay)
			for _, seconds := range []int64{near - 1, near, near + random.Int64N(90*secondsPerDay)} {
				if label, offset := zone.lookup(seconds); (period{label: label, offset: offset}) != zone.periodAt(seconds) {
					t.Fatalf("%s at %d has %s and %d, want %v", name, seconds, label, offset, zone.periodAt(seconds))
				}
			}
		}
	}
}
