package main

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubernetes/pkg/controller/util/selectors"
)

type object struct {
	selectors.Key
	Labels map[string]string
}

type selecting struct {
	selectors.Key
	Text   string
	parsed labels.Selector
}

type indexInput struct {
	Objects, NewObjects                     [][]*object
	Selectors, NewSelectors, BroadSelectors [][]*selecting
}

func each[T any](batches [][]T, visit func(T)) {
	for _, batch := range batches {
		for _, input := range batch {
			visit(input)
		}
	}
}

func count(keys []selectors.Key, _ bool) int { return len(keys) }

func parse(s *selecting) int {
	parsed, err := labels.Parse(s.Text)
	must(err)
	s.parsed = parsed
	requirements, _ := parsed.Requirements()
	return len(requirements)
}

func prepareBiMultimap(input indexInput) suite {
	for _, batches := range [][][]*selecting{input.Selectors, input.NewSelectors, input.BroadSelectors} {
		each(batches, func(s *selecting) { parse(s) })
	}
	index, bytes := retained(func() *selectors.BiMultimap {
		index := selectors.NewBiMultimap()
		each(input.Selectors, func(s *selecting) { index.PutSelector(s.Key, s.parsed) })
		each(input.Objects, func(o *object) { index.Put(o.Key, o.Labels) })
		return index
	})

	read := func(s *selecting) int { return count(index.Select(s.Key)) }
	reverse := func(o *object) int { return count(index.ReverseSelect(o.Key)) }
	putSelector := func(s *selecting) int {
		index.PutSelector(s.Key, s.parsed)
		return read(s)
	}
	put := func(o *object) int {
		index.Put(o.Key, o.Labels)
		return reverse(o)
	}
	deleteSelector := func(s *selecting) { index.DeleteSelector(s.Key) }
	deleteObject := func(o *object) { index.Delete(o.Key) }
	samplers := map[string]sampler{
		"select":          newSampler(input.NewSelectors, putSelector, deleteSelector),
		"select-negative": newSampler(input.BroadSelectors, putSelector, deleteSelector),
		"put":             newSampler(input.NewObjects, put, deleteObject),
		"read":            newSampler(input.Selectors, read, nil),
		"reverse":         newSampler(input.Objects, reverse, nil),
		"parse":           newSampler(input.NewSelectors, parse, nil),
	}
	return suite{samplers: samplers, Bytes: map[string]int64{"index": bytes}}
}
