import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation.RLEOperator;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;

/**
 * Measures Hadoop YARN's step function. The protocol is that of tools/src/bench/peer.ts, and the
 * method that of compare.ts. Only this thread's CPU time counts, so the collector's is free.
 */
public class YarnPeer {
  static final ResourceCalculator CALCULATOR = new DefaultResourceCalculator();

  public static class Step {
    public long at;
    public long memory;
    public int cores;
  }

  public static class Window {
    public long start;
    public long end;

    ReservationInterval interval() {
      return new ReservationInterval(start, end);
    }
  }

  public static class Input {
    public Step[] steps;
    public Step booking;
    public Window[][] shortWindows;
    public Window[][] longWindows;
  }

  public static class Question {
    public String name;
    public long leastMs;
  }

  interface Action {
    long run(Window window) throws Exception;
  }

  /** Gives the CPU time per step. The checksum is that of the first batch; undo is not timed. */
  static class Sampler {
    final Window[][] batches;
    final Action step;
    final Action undo;
    int round;
    long checksum;

    Sampler(Window[][] batches, Action step, Action undo) {
      this.batches = batches;
      this.step = step;
      this.undo = undo;
    }

    Map<String, Number> sample(long leastNanos) throws Exception {
      long began = System.nanoTime();
      long beganCpu = cpuNanos();
      long spent = 0;
      long steps = 0;
      for (; spent < leastNanos; round++) {
        Window[] batch = batches[round % batches.length];
        long sum = 0;
        long start = System.nanoTime();
        for (Window window : batch) sum += step.run(window);
        spent += System.nanoTime() - start;
        steps += batch.length;
        if (round == 0) checksum = sum;
        if (undo != null) for (Window window : batch) undo.run(window);
      }
      double cpuShare = (double) (cpuNanos() - beganCpu) / (System.nanoTime() - began);
      return Map.of("nanos", spent * cpuShare / steps, "checksum", checksum);
    }
  }

  static long cpuNanos() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  static RLESparseResourceAllocation build(Step[] steps) {
    TreeMap<Long, Resource> map = new TreeMap<>();
    for (Step step : steps) map.put(step.at, Resource.newInstance(step.memory, step.cores));
    return new RLESparseResourceAllocation(map, CALCULATOR);
  }

  static long total(Resource resource) {
    return resource.getMemorySize() + resource.getVirtualCores();
  }

  static long liveHeap() {
    System.gc();
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }

  public static void main(String[] arguments) throws Exception {
    Logger.getRootLogger().setLevel(Level.OFF);
    ObjectMapper json = new ObjectMapper();
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
    Input input = json.readValue(lines.readLine(), Input.class);
    Resource booking = Resource.newInstance(input.booking.memory, input.booking.cores);
    RLESparseResourceAllocation other = build(input.steps);
    liveHeap(); // The first reading loads classes, which would count.
    long before = liveHeap();
    RLESparseResourceAllocation use = build(input.steps);
    long bytes = liveHeap() - before;

    Action at = window -> total(use.getCapacityAtTime(window.start));
    Action min = window -> total(use.getMinimumCapacityInInterval(window.interval()));
    Action merge = window -> total(RLESparseResourceAllocation
        .merge(CALCULATOR, booking, use, other, RLEOperator.add, window.start, window.end)
        .getCapacityAtTime((window.start + window.end) / 2));
    Action add = window -> use.addInterval(window.interval(), booking) ? at.run(window) : 0;
    Action remove = window -> use.removeInterval(window.interval(), booking) ? 1 : 0;

    Map<String, Sampler> samplers = Map.of(
        "at", new Sampler(input.shortWindows, at, null),
        "min-short", new Sampler(input.shortWindows, min, null),
        "min-long", new Sampler(input.longWindows, min, null),
        "merge", new Sampler(input.longWindows, merge, null),
        "add", new Sampler(input.shortWindows, add, remove));
    System.out.println(json.writeValueAsString(Map.of("bytes", Map.of("steps", bytes))));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      Question question = json.readValue(line, Question.class);
      Object answer = samplers.get(question.name).sample(question.leastMs * 1_000_000);
      System.out.println(json.writeValueAsString(answer));
    }
  }
}
