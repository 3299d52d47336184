// Measures Kubernetes' own queues, selector index and field manager. The argument names the structure.
// The protocol is that of tools/src/bench/peer.ts, and the method that of compare.ts.
package main

import (
	"encoding/json"
	"log"
	"os"
	"runtime"
	"syscall"
	"time"
)

type measurement struct {
	Nanos    float64 `json:"nanos"`
	Checksum int     `json:"checksum"`
}

type sampler func(least time.Duration) measurement

type suite struct {
	samplers map[string]sampler
	Bytes    map[string]int64  `json:"bytes"`
	Results  map[string]string `json:"results"`
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// newSampler gives the CPU time per step. The checksum is that of the first batch; undo is not timed.
func newSampler[T any](batches [][]T, step func(T) int, undo func(T)) sampler {
	round, checksum := 0, 0
	return func(least time.Duration) measurement {
		began, beganCPU := time.Now(), cpuTime()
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
		cpuShare := float64(cpuTime()-beganCPU) / float64(time.Since(began))
		return measurement{float64(spent) * cpuShare / float64(steps), checksum}
	}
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

func serve[Input any](prepare func(Input) suite) {
	questions, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var input Input
	must(questions.Decode(&input))
	prepared := prepare(input)
	must(answers.Encode(prepared))
	for questions.More() {
		var question struct {
			Name    string
			LeastMs time.Duration
		}
		must(questions.Decode(&question))
		must(answers.Encode(prepared.samplers[question.Name](question.LeastMs * time.Millisecond)))
	}
}

func main() {
	// With more, the collector would fill idle cores, and that would count as CPU time.
	runtime.GOMAXPROCS(1)
	switch os.Args[len(os.Args)-1] {
	case "queues":
		serve(prepareQueues)
	case "bimultimap":
		serve(prepareBiMultimap)
	case "fieldmanager":
		serve(prepareFieldManager)
	default:
		log.Fatal("usage: structures queues|bimultimap|fieldmanager")
	}
}
