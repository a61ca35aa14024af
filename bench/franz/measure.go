package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A measurement is the line that daftar-load prints too.
type measurement struct {
	Rate          float64  `json:"rate"`
	Unit          string   `json:"unit"`
	Work          int      `json:"work"`
	Seconds       float64  `json:"seconds"`
	BrokerCPU     *float64 `json:"broker_cpu_seconds"`
	LoadCPU       float64  `json:"load_cpu_seconds"`
	MedianLatency *float64 `json:"median_latency_seconds"`
}

// cpuSeconds covers all the process's threads, in user and kernel mode. Zero is this process.
func cpuSeconds(pid int) (float64, error) {
	const schedulerClock = 2
	var spent unix.Timespec
	// The clock id that clock_getcpuclockid(3) gives on Linux.
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &spent); err != nil {
		return 0, fmt.Errorf("there is no process %d", pid)
	}
	return time.Duration(spent.Nano()).Seconds(), nil
}

func pauseIfAsked(p plan) error {
	if !p.pause {
		return nil
	}
	fmt.Println()
	if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err != nil {
		return fmt.Errorf("in a pause: %w", err)
	}
	return nil
}

// measure times `work`, which returns how many units it did.
func measure(p plan, unit string, work func() (int, error)) (measurement, error) {
	pauseErr := pauseIfAsked(p)
	brokerBefore, brokerErr := cpuSeconds(p.brokerPid)
	loadBefore, loadErr := cpuSeconds(0)
	if err := errors.Join(pauseErr, brokerErr, loadErr); err != nil {
		return measurement{}, err
	}
	start := time.Now()
	done, err := work()
	result := measurement{Unit: unit, Work: done, Seconds: time.Since(start).Seconds()}
	brokerAfter, brokerErr := cpuSeconds(p.brokerPid)
	loadAfter, loadErr := cpuSeconds(0)

	result.Rate = float64(result.Work) / result.Seconds
	result.LoadCPU = loadAfter - loadBefore
	if p.brokerPid != 0 {
		result.BrokerCPU = new(brokerAfter - brokerBefore)
	}
	return result, errors.Join(err, brokerErr, loadErr, pauseIfAsked(p))
}
