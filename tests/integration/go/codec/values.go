package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Bytes and UUIDs travel as {"$bytes": base64}, which tells them from strings.
const bytesKey = "$bytes"

func holdsBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

// fill sets target from decoded JSON. Unlike json.Unmarshal, it gives each field that is left out the protocol's
// default, at any depth.
func fill(target reflect.Value, source any) error {
	if source == nil {
		target.SetZero()
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		return fill(target.Elem(), source)
	}
	switch source := source.(type) {
	case map[string]any:
		if text, isBytes := source[bytesKey].(string); isBytes && holdsBytes(target.Type()) {
			return fillBytes(target, text)
		}
		if target.Kind() == reflect.Struct {
			return fillStruct(target, source)
		}
	case []any:
		if target.Kind() == reflect.Slice {
			return fillSlice(target, source)
		}
	case json.Number:
		if number, err := source.Float64(); err == nil && target.CanFloat() {
			target.SetFloat(number)
			return nil
		}
		if number, err := source.Int64(); err == nil && target.CanInt() && !target.OverflowInt(number) {
			target.SetInt(number)
			return nil
		}
	default:
		if value := reflect.ValueOf(source); value.Kind() == target.Kind() {
			target.Set(value)
			return nil
		}
	}
	return fmt.Errorf("%v does not fit a %s", source, target.Type())
}

func fillBytes(target reflect.Value, text string) error {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return err
	}
	if target.Kind() == reflect.Array && len(data) != target.Len() {
		return fmt.Errorf("%d bytes do not fit a %s", len(data), target.Type())
	}
	target.Set(reflect.ValueOf(data).Convert(target.Type()))
	return nil
}

func fillStruct(target reflect.Value, fields map[string]any) error {
	target.Addr().Interface().(interface{ Default() }).Default()
	for name, value := range fields {
		field := target.FieldByName(name)
		if !field.IsValid() {
			return fmt.Errorf("%s has no field %s", target.Type(), name)
		}
		if err := fill(field, value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func fillSlice(target reflect.Value, items []any) error {
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := fill(target.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

// plain is the reverse of fill. Null and empty stay distinct for bytes; any array without items is empty.
func plain(value reflect.Value) any {
	switch {
	case value.Kind() == reflect.Pointer:
		if value.IsNil() {
			return nil
		}
		return plain(value.Elem())
	case holdsBytes(value.Type()):
		if value.Kind() == reflect.Slice && value.IsNil() {
			return nil
		}
		return map[string]any{bytesKey: value.Bytes()}
	case value.Kind() == reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = plain(value.Index(i))
		}
		return items
	case value.Kind() == reflect.Struct:
		fields := map[string]any{}
		for i := range value.NumField() {
			if field := value.Type().Field(i); field.Type != reflect.TypeFor[kmsg.Tags]() {
				fields[field.Name] = plain(value.Field(i))
			}
		}
		return fields
	case value.CanInt():
		return value.Int() // Some of kmsg's enumerations would marshal as names.
	}
	return value.Interface()
}
