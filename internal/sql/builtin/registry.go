package builtin

import (
	"maps"
	"slices"
	"sync"
)

// registry maps signatures to their implementations. It does not change once built.
type registry struct {
	functions  map[string]Function
	aggregates map[string]Aggregate
	sets       map[string]SetFunction
}

// expectedFunctions sizes the map, so that building it does not rehash.
const expectedFunctions = 1024

var builtins = sync.OnceValue(newRegistry)

func newRegistry() *registry {
	r := &registry{
		functions:  make(map[string]Function, expectedFunctions),
		aggregates: make(map[string]Aggregate),
		sets:       make(map[string]SetFunction),
	}
	r.addDatetime()
	r.addComparisons()
	r.addIntegers()
	r.addFloats()
	r.addNumerics()
	r.addNumberCasts()
	r.addTextCasts()
	r.addTextFunctions()
	r.addTextSearches()
	r.addConcatenation()
	r.addEncodings()
	r.addLike()
	r.addRegexps()
	r.addCounts()
	r.addExactStatistics()
	r.addFloatStatistics()
	r.addWordFolds()
	r.addExtremes()
	r.addStringAggregates()
	r.addArrays()
	r.addJSON()
	r.addSets()
	r.addBuckets()
	r.addVolatiles()
	r.addUUIDs()
	r.addPolymorphics()
	r.addRegressions()
	r.addOrderedSets()
	r.guardOlderReleases()
	return r
}

func (r *registry) add(signature string, f Function) { r.functions[signature] = f }

func (r *registry) addAggregate(signature string, a Aggregate) { r.aggregates[signature] = a }

func (r *registry) addSet(signature string, f SetFunction) { r.sets[signature] = f }

// LookupSet returns the implementation of a set-returning function's signature.
func LookupSet(signature string) (SetFunction, bool) {
	f, ok := builtins().sets[signature]
	return f.charged(scratchOf(signature)), ok
}

// LookupFunction returns the implementation of a function's signature.
func LookupFunction(signature string) (Function, bool) {
	f, ok := builtins().functions[signature]
	if f.scratch == nil {
		f.scratch = scratchOf(signature)
	}
	return f, ok
}

// LookupAggregate returns the implementation of an aggregate's signature.
func LookupAggregate(signature string) (Aggregate, bool) {
	a, ok := builtins().aggregates[signature]
	return a, ok
}

// Signatures returns the signatures of all functions, set-returning ones too, and aggregates, sorted.
func Signatures() []string {
	r := builtins()
	all := slices.AppendSeq(slices.Collect(maps.Keys(r.functions)), maps.Keys(r.aggregates))
	all = slices.AppendSeq(all, maps.Keys(r.sets))
	slices.Sort(all)
	return all
}
