package main

import (
	"runtime"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

type queuesInput struct {
	Keys    []string
	Repeats int
}

type item struct{ key string }

func filledQueue(keys []string, repeats int) *workqueue.Typed[string] {
	queue := workqueue.NewTyped[string]()
	for range repeats {
		for _, key := range keys {
			queue.Add(key)
		}
	}
	return queue
}

func addPop(keys []string, repeats int) (checksum int) {
	queue := filledQueue(keys, repeats)
	defer queue.ShutDown()
	for index := range keys {
		key, _ := queue.Get()
		checksum += index % 7 * len(key)
		queue.Done(key)
	}
	return checksum + queue.Len()
}

func steady(keys []string) (checksum int) {
	queue := filledQueue(keys, 1)
	defer queue.ShutDown()
	for index := range keys {
		key, _ := queue.Get()
		checksum += index % 7 * len(key)
		queue.Done(key)
		queue.Add(key)
	}
	return checksum + queue.Len()
}

func filledFIFO(items []*item) *cache.FIFO {
	fifo := cache.NewFIFO(func(value any) (string, error) { return value.(*item).key, nil })
	for _, value := range items {
		must(fifo.Add(value))
	}
	return fifo
}

func addPopValues(items []*item) (checksum int) {
	fifo := filledFIFO(items)
	for index := range items {
		value, err := fifo.Pop(func(any, bool) error { return nil })
		must(err)
		checksum += index % 7 * len(value.(*item).key)
	}
	return checksum
}

func prepareQueues(input queuesInput) suite {
	items := make([]*item, len(input.Keys))
	for index, key := range input.Keys {
		items[index] = &item{key}
	}
	queue, queueBytes := retained(func() any { return filledQueue(input.Keys, 1) })
	fifo, fifoBytes := retained(func() any { return filledFIFO(items) })
	runtime.KeepAlive(queue)
	runtime.KeepAlive(fifo)

	run := func(repeats int) int { return addPop(input.Keys, repeats) }
	return suite{
		samplers: map[string]sampler{
			"add-pop":  newSampler([][]int{{1}}, run, nil),
			"coalesce": newSampler([][]int{{input.Repeats}}, run, nil),
			"steady":   newSampler([][][]string{{input.Keys}}, steady, nil),
			"history":  newSampler([][][]*item{{items}}, addPopValues, nil),
		},
		Bytes: map[string]int64{"workqueue": queueBytes, "fifo": fifoBytes},
	}
}
