package sysfunc

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/value/trigram"
	"github.com/pgsift/pgsift/internal/value/types"
)

// trigrams is what one call of a function of pg_trgm keeps from row to row.
type trigrams struct {
	trigram.Comparer
	threshold *float64
}

// similarity is one of pg_trgm's three measures. Its threshold is the setting of its name.
type similarity struct {
	name    string
	measure func(c *trigram.Comparer, a, b []byte) (float32, error)
}

func (r *registry) addTrigrams() {
	add := func(f scalar, name string) { r.add(f, "pg_trgm:"+name+"(text,text)") }
	whole := similarity{"similarity", (*trigram.Comparer).Similarity}
	add(whole.distance, "similarity_dist")
	measures := []similarity{whole}
	for name, strict := range map[string]bool{"word_similarity": false, "strict_word_similarity": true} {
		word := similarity{name, func(c *trigram.Comparer, a, b []byte) (float32, error) { return c.WordSimilarity(a, b, strict) }}
		commuted := similarity{name, func(c *trigram.Comparer, a, b []byte) (float32, error) { return c.WordSimilarity(b, a, strict) }}
		add(word.distance, name+"_dist_op")
		add(commuted.distance, name+"_dist_commutator_op")
		add(commuted.isEnough, name+"_commutator_op")
		measures = append(measures, word)
	}
	for _, s := range measures {
		add(func(c *call) value { return float4(s.of(c)) }, s.name)
		add(s.isEnough, s.name+"_op")
	}
	r.add(showTrigrams, "pg_trgm:show_trgm(text)")
	r.add(func(c *call) value { return float4(float32(whole.threshold(c))) }, "pg_trgm:show_limit()")
	r.add(func(c *call) value {
		_, err := c.session.SetSetting(whole.setting(), strconv.FormatFloat(c.args[0].Float(), 'g', -1, 32), false)
		c.Fail(err)
		return c.args[0]
	}, "pg_trgm:set_limit(float4)")
}

func float4(f float32) value { return value{Datum: types.FloatDatum(float64(f))} }

// comparer returns nil after a failure.
func (c *call) comparer() *trigram.Comparer {
	if c.trigrams.Locale == nil {
		locale, err := c.DB.Letters()
		if err != nil {
			c.Fail(err)
			return nil
		}
		c.trigrams.Locale = locale
	}
	return &c.trigrams.Comparer
}

func (s similarity) of(c *call) float32 {
	comparer := c.comparer()
	if comparer == nil {
		return 0
	}
	measured, err := s.measure(comparer, c.args[0].Bytes, c.args[1].Bytes)
	c.Fail(err)
	return measured
}

func (s similarity) distance(c *call) value { return float4(1 - s.of(c)) }

func (s similarity) isEnough(c *call) value { return boolean(float64(s.of(c)) >= s.threshold(c)) }

func (s similarity) setting() string { return "pg_trgm." + s.name + "_threshold" }

func (s similarity) threshold(c *call) float64 {
	if c.trigrams.threshold == nil {
		shown, err := c.session.Setting(s.setting())
		c.Fail(err)
		threshold, err := strconv.ParseFloat(shown, 64)
		c.Fail(err)
		c.trigrams.threshold = &threshold
	}
	return *c.trigrams.threshold
}

func showTrigrams(c *call) value {
	comparer := c.comparer()
	if comparer == nil {
		return null
	}
	c.Fail(comparer.Split(c.args[0].Bytes))
	set := comparer.AppendSet(nil)
	// They sort as the C compiler's chars do, which have a sign on x86. The server is taken to be like this host.
	if runtime.GOARCH == "amd64" {
		const signs = 0x808080
		slices.SortFunc(set, func(a, b trigram.Trigram) int { return cmp.Compare(a^signs, b^signs) })
	}
	shown := make([]value, len(set))
	for i, t := range set {
		written := string([]byte{byte(t >> 16), byte(t >> 8), byte(t)})
		if c.site.Style.Encoding.MaxLength() > 1 && strings.Trim(written, " 0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
			written = fmt.Sprintf("0x%06x", t)
		}
		shown[i] = text(written)
	}
	return c.array(shown)
}
