package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/textsearch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// addFullText adds the functions of tsvector and tsquery. Those that need a configuration are in sysfunc.
func (r *registry) addFullText() {
	r.add("ts_match_vq(tsvector,tsquery)", perKernel(func() Function { return total2(new(textsearch.Matcher).Matches) }))
	r.add("ts_match_qv(tsquery,tsvector)", perKernel(func() Function {
		var m textsearch.Matcher
		return total2(func(query, vector []byte) bool { return m.Matches(vector, query) })
	}))
	for name, rank := range map[string]ranking{"ts_rank": (*textsearch.Ranker).Rank, "ts_rank_cd": (*textsearch.Ranker).CoverDensity} {
		for _, args := range []string{"tsvector,tsquery", "tsvector,tsquery,int4", "_float4,tsvector,tsquery", "_float4,tsvector,tsquery,int4"} {
			r.add(name+"("+args+")", withSite(rank.at))
		}
	}
	r.addLexemeFunctions()
	r.addQueryFunctions()
}

type ranking func(r *textsearch.Ranker, weights *textsearch.Weights, vector, query []byte, how textsearch.Normalization) (float32, error)

func (rank ranking) at(site *Site) (Function, error) {
	var ranker textsearch.Ranker
	weights, given := textsearch.DefaultWeights, newArrayArgument(site, 0)
	vector := int(boolWord(site.Args[0].Kind == types.Array))
	return wordPerRow(func(c *Call, row uint16) (int64, error) {
		if vector > 0 {
			if err := given.loadWeights(&weights, c.Args[0].Bytes[row]); err != nil {
				return 0, err
			}
		}
		var how textsearch.Normalization
		if len(c.Args) > vector+2 {
			how = textsearch.Normalization(c.Args[vector+2].Words[row])
		}
		score, err := rank(&ranker, &weights, c.Args[vector].Bytes[row], c.Args[vector+1].Bytes[row], how)
		return floatWord(float64(score)), err
	}), nil
}

// loadWeights takes the default for a weight that is negative.
func (a *arrayArgument) loadWeights(weights *textsearch.Weights, array []byte) error {
	switch err := a.load(array); {
	case err != nil:
		return err
	case len(a.dims) != 1:
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "array of weight must be one-dimensional")
	case len(a.elements) < len(weights):
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "array of weight is too short")
	case firstNull(a.elements) >= 0:
		return sqlstate.Errorf(sqlstate.NullValueNotAllowed, "array of weight must not contain nulls")
	}
	*weights = textsearch.DefaultWeights
	for i := range weights {
		switch weight := a.elements[i].Float(); {
		case weight > 1:
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "weight out of range")
		case weight >= 0:
			weights[i] = float32(weight)
		}
	}
	return nil
}

// vectorEditor has what a kernel needs to make one tsvector of another.
type vectorEditor struct {
	textsearch.VectorBuilder
	site    *Site
	last    arrayArgument
	lexemes [][]byte
}

func withVectorEditor(choose func(*vectorEditor) Function) Function {
	return withSite(func(site *Site) (Function, error) {
		return choose(&vectorEditor{site: site, last: newArrayArgument(site, len(site.Args)-1)}), nil
	})
}

func (r *registry) addLexemeFunctions() {
	r.add("length(tsvector)", counted(textsearch.Len))
	r.add("tsvector_to_array(tsvector)", textList(textsearch.Len, textsearch.Lexeme))
	r.addSet("unnest(tsvector)", partRows(lexemeRows))
	r.add("strip(tsvector)", withVectorEditor(func(e *vectorEditor) Function { return build1(e.AppendStripped) }))
	r.add("tsvector_concat(tsvector,tsvector)", withVectorEditor(func(e *vectorEditor) Function { return build2(e.AppendConcat) }))
	r.add("array_to_tsvector(_text)", withVectorEditor(func(e *vectorEditor) Function { return build1(e.appendFromArray) }))
	r.add("ts_filter(tsvector,_char)", withVectorEditor(func(e *vectorEditor) Function { return build2(e.appendFiltered) }))
	r.add("ts_delete(tsvector,_text)", withVectorEditor(func(e *vectorEditor) Function { return build2(e.appendWithout) }))
	r.add("ts_delete(tsvector,text)", withVectorEditor(func(e *vectorEditor) Function {
		return build2(func(dst, vector, lexeme []byte) ([]byte, error) {
			e.lexemes = append(e.lexemes[:0], lexeme)
			return e.AppendWithout(dst, vector, e.lexemes)
		})
	}))
	r.add("setweight(tsvector,char,_text)", withVectorEditor(func(e *vectorEditor) Function { return build3(e.appendWeighted) }))
	r.add("setweight(tsvector,char)", build2(func(dst, vector []byte, letter int64) ([]byte, error) {
		weight, err := weightOf(letter)
		dst = append(dst, vector...)
		for i := range textsearch.Len(vector) {
			textsearch.SetWeight(dst, i, weight)
		}
		return dst, err
	}))
}

func weightOf(letter int64) (textsearch.Weight, error) {
	weight, valid := textsearch.WeightOf(byte(letter))
	if !valid {
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "unrecognized weight: %+q", rune(byte(letter)))
	}
	return weight, nil
}

func (e *vectorEditor) loadLexemes(array []byte, skipsNulls bool) error {
	if err := e.last.load(array); err != nil {
		return err
	}
	e.lexemes = e.lexemes[:0]
	for _, element := range e.last.elements {
		switch {
		case !element.Null:
			e.lexemes = append(e.lexemes, element.Bytes)
		case !skipsNulls || !e.site.Style.Release.Has(version.CheckedLexemeArrays):
			return sqlstate.Errorf(sqlstate.NullValueNotAllowed, "lexeme array may not contain nulls")
		}
	}
	return nil
}

func (e *vectorEditor) appendFromArray(dst, array []byte) ([]byte, error) {
	if err := e.loadLexemes(array, false); err != nil {
		return dst, err
	}
	e.Reset()
	for _, lexeme := range e.lexemes {
		if len(lexeme) == 0 && e.site.Style.Release.Has(version.CheckedLexemeArrays) {
			return dst, sqlstate.Errorf(sqlstate.ZeroLengthCharacterString, "lexeme array may not contain empty strings")
		}
		e.AddBare(lexeme)
	}
	return e.AppendStored(dst)
}

func (e *vectorEditor) appendWithout(dst, vector, array []byte) ([]byte, error) {
	if err := e.loadLexemes(array, true); err != nil {
		return dst, err
	}
	return e.AppendWithout(dst, vector, e.lexemes)
}

func (e *vectorEditor) appendWeighted(dst, vector []byte, letter int64, array []byte) ([]byte, error) {
	weight, err := weightOf(letter)
	if err == nil {
		err = e.loadLexemes(array, true)
	}
	if err != nil {
		return dst, err
	}
	dst = append(dst, vector...)
	for _, lexeme := range e.lexemes {
		if i, found := textsearch.Find(vector, lexeme); found {
			textsearch.SetWeight(dst, i, weight)
		}
	}
	return dst, nil
}

func (e *vectorEditor) appendFiltered(dst, vector, array []byte) ([]byte, error) {
	if err := e.last.load(array); err != nil {
		return dst, err
	}
	weights := make([]textsearch.Weight, 0, len(textsearch.Weights{}))
	for _, letter := range e.last.elements {
		if letter.Null {
			return dst, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "weight array may not contain nulls")
		}
		weight, err := weightOf(letter.Word)
		if err != nil {
			return dst, err
		}
		weights = append(weights, weight)
	}
	return e.AppendFiltered(dst, vector, weights)
}

func lexemeRows(site *Site, cells []types.Element, vector []byte) ([]types.Element, error) {
	var columns [2][]types.Element
	for i := range textsearch.Len(vector) {
		places, weights := columns[0][:0], columns[1][:0]
		textsearch.Positions(vector, i, func(place int, weight textsearch.Weight) {
			places = append(places, types.Element{Datum: types.Datum{Word: int64(place)}})
			weights = append(weights, nullableText([]byte(weight.Letter())))
		})
		columns = [...][]types.Element{places, weights}
		cells = append(cells, nullableText(textsearch.Lexeme(vector, i)))
		for n, elements := range columns {
			cell := types.Element{Null: len(elements) == 0}
			var err error
			if cell.Bytes, err = appendList(site.Outputs[1+n], nil, elements, site.Style.Pool); err != nil {
				return nil, err
			}
			cells = append(cells, cell)
		}
	}
	return cells, nil
}

func (r *registry) addQueryFunctions() {
	load := textsearch.LoadTree
	for name, join := range map[string]func(left, right *textsearch.Tree) *textsearch.Tree{"and": textsearch.And, "or": textsearch.Or, "phrase": textsearch.Next} {
		r.add("tsquery_"+name+"(tsquery,tsquery)", build2(func(dst, a, b []byte) ([]byte, error) { return join(load(a), load(b)).AppendStored(dst) }))
	}
	r.add("tsquery_phrase(tsquery,tsquery,int4)", build3(func(dst, a, b []byte, distance int64) ([]byte, error) {
		phrase, err := textsearch.Phrase(load(a), load(b), distance)
		if err != nil {
			return dst, err
		}
		return phrase.AppendStored(dst)
	}))
	r.add("tsquery_not(tsquery)", build1(func(dst, query []byte) ([]byte, error) { return textsearch.Not(load(query)).AppendStored(dst) }))
	r.add("numnode(tsquery)", counted(textsearch.Len))
	r.add("tsq_mcontains(tsquery,tsquery)", total2(textsearch.ContainsOperands))
	r.add("tsq_mcontained(tsquery,tsquery)", total2(func(part, whole []byte) bool { return textsearch.ContainsOperands(whole, part) }))
	r.add("ts_rewrite(tsquery,tsquery,tsquery)", build3(textsearch.AppendRewritten))
	r.add("querytree(tsquery)", build1(func(dst, query []byte) ([]byte, error) {
		positive := load(query).WithoutNegations()
		if positive == nil && textsearch.Len(query) > 0 {
			return append(dst, 'T'), nil
		}
		stored, err := positive.AppendStored(nil)
		if err != nil {
			return dst, err
		}
		return textsearch.AppendQueryText(dst, stored), nil
	}))
}
