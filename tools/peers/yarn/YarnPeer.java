import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.Arrays;
import java.util.LinkedHashMap;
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
 * Measures Hadoop YARN's step function. The input is JSON on stdin and the report is JSON on stdout.
 * The method is that of tools/src/bench/compare.ts, with a longer warm-up for the JVM.
 */
public class YarnPeer {
  static final long WARM_UP_NANOS = 600_000_000L;
  static final long SAMPLE_NANOS = 60_000_000L;
  static final int SAMPLES = 5;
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
    public String[] cases;
  }

  interface Action {
    long run(Window window) throws Exception;
  }

  /** Gives the time per step. The checksum is that of the first batch; undo is not timed. */
  static Map<String, Number> measure(Window[][] batches, Action step, Action undo) throws Exception {
    double[] times = new double[SAMPLES];
    long checksum = 0;
    int round = 0;
    for (int sample = -1; sample < SAMPLES; sample++) {
      long spent = 0;
      long steps = 0;
      for (; spent < (sample < 0 ? WARM_UP_NANOS : SAMPLE_NANOS); round++) {
        Window[] batch = batches[round % batches.length];
        long sum = 0;
        long start = System.nanoTime();
        for (Window window : batch) sum += step.run(window);
        spent += System.nanoTime() - start;
        steps += batch.length;
        if (round == 0) checksum = sum;
        if (undo != null) for (Window window : batch) undo.run(window);
      }
      if (sample >= 0) times[sample] = (double) spent / steps;
    }
    Arrays.sort(times);
    return Map.of("nanos", times[SAMPLES / 2], "checksum", checksum);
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
    Input input = json.readValue(System.in, Input.class);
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

    Map<String, Object> cases = new LinkedHashMap<>();
    for (String name : input.cases) {
      cases.put(name, switch (name) {
        case "at" -> measure(input.shortWindows, at, null);
        case "min-short" -> measure(input.shortWindows, min, null);
        case "min-long" -> measure(input.longWindows, min, null);
        case "merge" -> measure(input.longWindows, merge, null);
        case "add" -> measure(input.shortWindows, add, remove);
        default -> throw new IllegalArgumentException("Unknown case " + name);
      });
    }
    json.writeValue(System.out, Map.of("cases", cases, "bytes", Map.of("steps", bytes)));
  }
}
