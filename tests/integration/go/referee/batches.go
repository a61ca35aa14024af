package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20

	// Where a batch's fields end.
	lengthEnd = 12
	magicEnd  = 17
	crcEnd    = 21
	headerEnd = 61

	// Stories make up producer ids from here on, far above any that a new broker hands out.
	inventedProducer = 1 << 40
)

var (
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
	decompressor = kgo.DefaultDecompressor()
	compressors  = each([]kgo.CompressionCodec{
		kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	}, func(codec kgo.CompressionCodec) kgo.Compressor {
		compressor, err := kgo.DefaultCompressor(codec)
		if err != nil {
			log.Fatal(err)
		}
		return compressor
	})
)

// A batch has its records apart, and uncompressed.
type batch struct {
	Header  kmsg.RecordBatch
	Records []kmsg.Record
	Fault   string // Why it could not be read, if it could not.
}

// recordTime is a little before the story, and the same in both plays.
func (p *play) recordTime() int64 {
	return p.began.Add(-time.Minute).UnixMilli() + p.random.Int64N(100)
}

// anyBatch is valid, unless its topic is compacted or its request is too old for zstd.
func (p *play) anyBatch() *batch {
	b := &batch{Header: kmsg.RecordBatch{
		Magic: 2, PartitionLeaderEpoch: pick[int32](p, -1, 0, 99), Attributes: pick[int16](p, 0, 0, 1, 2, 3, 4),
		FirstTimestamp: p.recordTime(), ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
	}}
	for index := range 1 + p.random.Int32N(4) {
		record := kmsg.Record{
			OffsetDelta: index,
			Key:         mostly(p, fmt.Append(nil, "key", p.random.IntN(5)), nil, []byte{}),
			Value:       mostly(p, bytes.Repeat([]byte{'v'}, p.random.IntN(40)), nil),
			Headers:     mostly(p, nil, []kmsg.Header{{Key: "h", Value: []byte("1")}, {Key: "h"}}),
		}
		if index > 0 {
			record.TimestampDelta64 = p.random.Int64N(40) - 10
		}
		b.Header.MaxTimestamp = max(b.Header.MaxTimestamp, b.Header.FirstTimestamp+record.TimestampDelta64)
		b.Header.NumRecords, b.Header.LastOffsetDelta = index+1, index
		b.Records = append(b.Records, record)
	}
	return b
}

func (b *batch) encode() []byte {
	header := b.Header
	for _, record := range b.Records {
		record.Length = int32(len(record.AppendTo(nil)) - 1) // Less the zero length that it was just given.
		header.Records = record.AppendTo(header.Records)
	}
	if codec := int(header.Attributes & codecBits); codec >= 1 && codec <= len(compressors) {
		header.Records, _ = compressors[codec-1].Compress(new(bytes.Buffer), header.Records)
	}
	return seal(header.AppendTo(nil))
}

// seal fills in the length and the CRC.
func seal(encoded []byte) []byte {
	binary.BigEndian.PutUint32(encoded[lengthEnd-4:], uint32(len(encoded)-lengthEnd))
	binary.BigEndian.PutUint32(encoded[magicEnd:], crc32.Checksum(encoded[crcEnd:], castagnoli))
	return encoded
}

// Changes to a batch that a broker must refuse, or put right.
var oddities = []func(*batch){
	func(b *batch) { b.Header.FirstOffset = 5 },
	func(b *batch) { b.Header.NumRecords++ },
	func(b *batch) { b.Header.LastOffsetDelta++ },
	func(b *batch) { b.Header.NumRecords++; b.Header.LastOffsetDelta++ },
	func(b *batch) {
		b.Records = append(b.Records, kmsg.Record{OffsetDelta: b.Header.NumRecords, Key: []byte("k")})
	},
	func(b *batch) { b.Records, b.Header.NumRecords, b.Header.LastOffsetDelta = nil, 0, -1 },
	func(b *batch) { b.Header.Attributes |= controlBit },
	func(b *batch) { b.Header.Attributes = 5 },
	func(b *batch) { b.Header.Magic = 3 },
	func(b *batch) { b.Header.ProducerID, b.Header.ProducerEpoch = inventedProducer, 0 },
	func(b *batch) { b.Header.ProducerEpoch, b.Header.FirstSequence = 0, 0 },
	func(b *batch) { b.Header.MaxTimestamp = -1 },
	func(b *batch) { b.Header.MaxTimestamp += 1000 },
	func(b *batch) { b.Header.FirstTimestamp += (2 * time.Hour).Milliseconds() },
	func(b *batch) { b.Header.FirstTimestamp -= (2 * time.Hour).Milliseconds() },
	func(b *batch) { b.Header.Attributes, b.Records[0].Value = 0, make([]byte, 3000) },
}

// The same, to its bytes.
var damages = []func([]byte) []byte{
	func(b []byte) []byte { b[len(b)-1]++; return b },
	func(b []byte) []byte { return b[:len(b)-1] },
	func(b []byte) []byte { return b[:lengthEnd-1] },
	func(b []byte) []byte { return b[:0] },
	func(b []byte) []byte { return slices.Concat(b, b) },
	func(b []byte) []byte { return seal(b[:headerEnd-1]) },
	func(b []byte) []byte { return seal(b[:headerEnd+3]) },
	func([]byte) []byte { return oldMessage() },
}

// oldMessage is valid in the format before batches.
func oldMessage() []byte {
	encoded := (&kmsg.MessageV1{Magic: 1, Key: []byte("key"), Value: []byte("value")}).AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthEnd-4:], uint32(len(encoded)-lengthEnd))
	binary.BigEndian.PutUint32(encoded[lengthEnd:], crc32.ChecksumIEEE(encoded[lengthEnd+4:]))
	return encoded
}

func readBatches(encoded []byte) []batch {
	if encoded == nil {
		return nil
	}
	batches := []batch{}
	for len(encoded) > 0 {
		size := headerEnd
		if len(encoded) >= lengthEnd {
			size = max(size, lengthEnd+int(binary.BigEndian.Uint32(encoded[lengthEnd-4:])))
		}
		if size > len(encoded) {
			return append(batches, batch{Fault: "cut short"})
		}
		var b batch
		if err := b.read(encoded[:size]); err != nil {
			b.Fault = err.Error()
		}
		// These depend on the compressor, or on the producer's id.
		b.Header.Length, b.Header.CRC, b.Header.Records = 0, 0, nil
		batches, encoded = append(batches, b), encoded[size:]
	}
	return batches
}

func (b *batch) read(encoded []byte) error {
	if err := b.Header.ReadFrom(encoded); err != nil {
		return err
	}
	if uint32(b.Header.CRC) != crc32.Checksum(encoded[crcEnd:], castagnoli) {
		return errors.New("wrong CRC")
	}
	rest, err := decompressor.Decompress(b.Header.Records, kgo.CompressionCodecType(b.Header.Attributes&codecBits))
	for err == nil && len(rest) > 0 {
		var record kmsg.Record
		if err = record.ReadFrom(rest); err == nil {
			b.Records, rest = append(b.Records, record), rest[min(len(rest), len(record.AppendTo(nil))):]
		}
	}
	return err
}
