// Times Kubernetes' structured-merge-diff on one write. It reads a job as JSON from standard input
// and prints the time along with the result, which the caller checks against its own.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"runtime"
	"syscall"
	"time"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

const version = fieldpath.APIVersion("v1")

type ownership struct {
	Applied bool            `json:"applied"`
	Fields  json.RawMessage `json:"fields"`
}

type encodedState struct {
	Object   json.RawMessage      `json:"object"`
	Managers map[string]ownership `json:"managers"`
}

type state struct {
	object   *typed.TypedValue
	managers fieldpath.ManagedFields
}

type job struct {
	Schema   json.RawMessage
	Type     string
	Live     encodedState
	Incoming json.RawMessage
	Manager  string
	Applies  bool
	Bytes    bool
	Timing   struct{ WarmUpMs, BatchMs, Batches int }

	objectType typed.ParseableType
}

type sameShape struct{}

func (sameShape) Convert(object *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return object, nil
}

func (sameShape) IsMissingVersionError(error) bool { return false }

var updater = (&merge.UpdaterBuilder{Converter: sameShape{}}).BuildUpdater()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

func (j *job) validate(v value.Value, options ...typed.ValidationOptions) *typed.TypedValue {
	return must(typed.AsTyped(v, j.objectType.Schema, j.objectType.TypeRef, options...))
}

func (j *job) decodeLive() state {
	managers := fieldpath.ManagedFields{}
	for name, owned := range j.Live.Managers {
		fields := &fieldpath.Set{}
		check(fields.FromJSON(bytes.NewReader(owned.Fields)))
		managers[name] = fieldpath.NewVersionedSet(fields, version, owned.Applied)
	}
	return state{j.validate(must(value.FromJSONFast(j.Live.Object)), typed.AllowDuplicates), managers}
}

func (j *job) write(live state, incoming value.Value) (next state) {
	var err error
	if j.Applies {
		config := j.validate(incoming)
		next.object, next.managers, err = updater.Apply(live.object, config, version, live.managers, j.Manager, false)
	} else {
		object := j.validate(incoming, typed.AllowDuplicates)
		next.object, next.managers, err = updater.Update(live.object, object, version, live.managers, j.Manager)
	}
	check(err)
	if next.object == nil { // The apply changed nothing.
		next.object = live.object
	}
	return next
}

func encode(s state) encodedState {
	managers := map[string]ownership{}
	for name, owned := range s.managers {
		managers[name] = ownership{owned.Applied(), must(owned.Set().ToJSON())}
	}
	return encodedState{must(value.ToJSON(s.object.AsValue())), managers}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// timeBatch returns the CPU microseconds of one call, over a batch of at least `ms` milliseconds.
func timeBatch(call func(), ms int) float64 {
	start, calls := cpuTime(), 0
	for round := 1; ; round = calls/4 + 1 {
		for range round {
			call()
		}
		calls += round
		if spent := cpuTime() - start; spent >= time.Duration(ms)*time.Millisecond {
			return float64(spent.Microseconds()) / float64(calls)
		}
	}
}

func main() {
	runtime.GOMAXPROCS(1)
	var j job
	check(json.NewDecoder(os.Stdin).Decode(&j))
	j.objectType = must(typed.NewParser(typed.YAMLObject(j.Schema))).Type(j.Type)

	live, incoming := j.decodeLive(), must(value.FromJSONFast(j.Incoming))
	var last state
	call := func() { last = j.write(live, incoming) }
	if j.Bytes {
		call = func() {
			last = j.write(j.decodeLive(), must(value.FromJSONFast(j.Incoming)))
			encode(last)
		}
	}

	timeBatch(call, j.Timing.WarmUpMs)
	samples := make([]float64, j.Timing.Batches)
	for i := range samples {
		samples[i] = timeBatch(call, j.Timing.BatchMs)
	}
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{"samples": samples, "result": encode(last)}))
}
