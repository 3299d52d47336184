// Measures Kubernetes' own queues and selector index. The argument names the structure, the input
// is JSON on stdin, and the report is JSON on stdout. The method is that of tools/src/bench/compare.ts.
package main

import (
	"encoding/json"
	"log"
	"os"
	"runtime"
	"slices"
	"time"
)

const (
	warmUp     = 300 * time.Millisecond
	sampleTime = 60 * time.Millisecond
	samples    = 5
)

type measurement struct {
	Nanos    float64 `json:"nanos"`
	Checksum int     `json:"checksum"`
}

type report struct {
	Cases map[string]measurement `json:"cases"`
	Bytes map[string]int64       `json:"bytes"`
}

// measure gives the time per step. The checksum is that of the first batch; undo is not timed.
func measure[T any](batches [][]T, step func(T) int, undo func(T)) measurement {
	round, checksum := 0, 0
	sample := func(least time.Duration) float64 {
		var spent time.Duration
		steps := 0
		for ; spent < least; round++ {
			batch, sum := batches[round%len(batches)], 0
			start := time.Now()
			for _, input := range batch {
				sum += step(input)
			}
			spent += time.Since(start)
			steps += len(batch)
			if round == 0 {
				checksum = sum
			}
			if undo != nil {
				for _, input := range batch {
					undo(input)
				}
			}
		}
		return float64(spent.Nanoseconds()) / float64(steps)
	}
	sample(warmUp)
	times := make([]float64, samples)
	for index := range times {
		times[index] = sample(sampleTime)
	}
	slices.Sort(times)
	return measurement{times[samples/2], checksum}
}

// retained builds a value, and says by how many bytes the live heap grew.
func retained[T any](build func() T) (T, int64) {
	before := liveHeap()
	value := build()
	return value, liveHeap() - before
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func serve[Input any](run func(Input) report) {
	var input Input
	must(json.NewDecoder(os.Stdin).Decode(&input))
	must(json.NewEncoder(os.Stdout).Encode(run(input)))
}

func main() {
	switch os.Args[len(os.Args)-1] {
	case "queues":
		serve(measureQueues)
	case "bimultimap":
		serve(measureBiMultimap)
	default:
		log.Fatal("usage: structures queues|bimultimap < INPUT")
	}
}
