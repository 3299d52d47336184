// Prints, as JSON, what Kubernetes' OpenAPI documents leave out about its built-in types:
// field order, protobuf numbers, pointers, omitted zero values and patch strategies.
package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	apiregistration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

type field struct {
	// Empty for an embedded struct, whose fields JSON inlines.
	Name          string `json:"name"`
	Type          string `json:"type"`
	Number        int    `json:"number"`
	OmitEmpty     bool   `json:"omitEmpty"`
	OmitZero      bool   `json:"omitZero"`
	PatchStrategy string `json:"patchStrategy"`
	PatchMergeKey string `json:"patchMergeKey"`
}

type output struct {
	// From "apiVersion kind" to the name of a struct.
	Kinds   map[string]string  `json:"kinds"`
	Structs map[string][]field `json:"structs"`
}

var marshaler = reflect.TypeFor[json.Marshaler]()

// describe names a type as Go would, and records every struct that it reaches.
func (out *output) describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + out.describe(t.Elem())
	case reflect.Map:
		return "map[string]" + out.describe(t.Elem())
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return "bytes"
		}
		return "[]" + out.describe(t.Elem())
	case reflect.Struct:
		name := t.PkgPath() + "." + t.Name()
		if _, seen := out.Structs[name]; !seen && !reflect.PointerTo(t).Implements(marshaler) {
			out.Structs[name] = nil // Types may refer to themselves.
			out.Structs[name] = out.fields(t)
		}
		return name
	default:
		return t.Kind().String()
	}
}

func (out *output) fields(t reflect.Type) []field {
	fields := []field{}
	for i := range t.NumField() {
		f := t.Field(i)
		tags := strings.Split(f.Tag.Get("json"), ",")
		if !f.IsExported() || tags[0] == "-" {
			continue
		}
		name := tags[0]
		if name == "" && !f.Anonymous {
			name = f.Name
		}
		number := 0
		if wire := strings.Split(f.Tag.Get("protobuf"), ","); len(wire) > 1 {
			number, _ = strconv.Atoi(wire[1])
		}
		fields = append(fields, field{
			Name:          name,
			Type:          out.describe(f.Type),
			Number:        number,
			OmitEmpty:     slices.Contains(tags[1:], "omitempty"),
			OmitZero:      slices.Contains(tags[1:], "omitzero"),
			PatchStrategy: f.Tag.Get("patchStrategy"),
			PatchMergeKey: f.Tag.Get("patchMergeKey"),
		})
	}
	return fields
}

func main() {
	builder := runtime.NewSchemeBuilder(apiextensions.AddToScheme, apiregistration.AddToScheme)
	if err := builder.AddToScheme(scheme.Scheme); err != nil {
		log.Fatal(err)
	}
	out := output{Kinds: map[string]string{}, Structs: map[string][]field{}}
	for kind, t := range scheme.Scheme.AllKnownTypes() {
		out.Kinds[kind.GroupVersion().String()+" "+kind.Kind] = out.describe(t)
	}
	if err := json.NewEncoder(os.Stdout).Encode(out); err != nil {
		log.Fatal(err)
	}
}
