package io.stampede.objects.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimap;
import io.stampede.fixture.ChildJvm;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.testing.Slow;
import java.awt.image.BufferedImage;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.FloatBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/** Compares the estimates with what the values really take, in a JVM that does nothing else. */
@Slow
class MeasuredHeapTest {

    record Line(String sku, int quantity, BigDecimal price) {}

    static class Order {
        UUID id = UUID.randomUUID();
        LocalDate day = LocalDate.of(2030, 1, 31);
        Thread.State state = Thread.State.NEW;
        List<Line> lines = new ArrayList<>();
    }

    @Test
    void estimatesAreWithinAFactorOfTwoAndTheJvmWarnsOfNothing(@TempDir Path directory) throws Exception {
        List<String> lines = ChildJvm.run(directory, MeasuredHeapTest.class);
        lines.forEach(System.out::println);

        assertThat(lines)
                .hasSameSizeAs(samples().keySet())
                .allSatisfy(line -> assertThat(Double.parseDouble(line.split(": ", -1)[1]))
                        .as(line)
                        .isBetween(0.5, 2.0));
    }

    /** Prints the ratio of the estimate to the measurement, for each sample. */
    public static void main(String[] arguments) {
        samples().forEach((name, sample) -> {
            long each = estimate(sample.apply(0));
            Object[] values = new Object[(int) Math.min(20_000, 2_000_000 / each)];
            long before = ChildJvm.liveBytes();
            Arrays.setAll(values, sample);
            long measured = ChildJvm.liveBytes() - before;
            long estimated =
                    Arrays.stream(values).mapToLong(MeasuredHeapTest::estimate).sum();
            System.out.println(name + ": " + Math.round(100.0 * estimated / measured) / 100.0);
        });
    }

    @SuppressWarnings("JdkObsolete") // applications do return linked lists
    private static Map<String, IntFunction<Object>> samples() {
        JsonMapper json = new JsonMapper();
        ValueCopier copier = new ValueCopier();
        Map<String, IntFunction<Object>> samples = new LinkedHashMap<>();
        samples.put("Latin-1", i -> "é".repeat(500) + i);
        samples.put("Cyrillic", i -> "ж".repeat(500) + i);
        samples.put("bytes", i -> new byte[1000]);
        samples.put("Long", i -> 1000L + i);
        samples.put("boxes", i -> IntStream.range(0, 300).boxed().toList());
        samples.put("record", MeasuredHeapTest::line);
        samples.put("bean", MeasuredHeapTest::order);
        samples.put("list of maps", i -> rows());
        samples.put("map of maps", i -> byIndex(new HashMap<>(), rows()));
        samples.put("snapshot of a bean", i -> copier.snapshot(order(i)).content());
        samples.put("snapshot of maps", i -> copier.snapshot(rows()).content());
        samples.put("BigDecimal", i -> new BigDecimal(i + ".25"));
        samples.put("long BigDecimal", i -> new BigDecimal("9".repeat(200) + i));
        samples.put("ZonedDateTime", i -> Instant.ofEpochMilli(i * 1001L).atZone(ZoneId.of("Europe/Paris")));
        samples.put("JsonNode", i -> json.readTree(json.writeValueAsString(order(i).lines)));
        samples.put("unmodifiable list", i -> Collections.unmodifiableList(new LinkedList<>(texts())));
        samples.put("synchronized map", i -> Collections.synchronizedMap(byIndex(new TreeMap<>(), texts())));
        samples.put("Arrays.asList", i -> Arrays.asList(texts().toArray()));
        samples.put("Map.copyOf", i -> Map.copyOf(byIndex(new HashMap<>(), texts())));
        samples.put("Optional set", i -> Optional.of(new HashSet<>(texts())));
        samples.put("values", i -> byIndex(new ConcurrentHashMap<>(), texts()).values());
        samples.put(
                "keySet",
                i -> byIndex(
                                new LinkedHashMap<>(),
                                rows().stream().map(Map::size).toList())
                        .keySet());
        samples.put("subList", i -> new ArrayList<>(texts()).subList(1, 50));
        samples.put("URI", i -> URI.create("https://shop.example/products/" + i + "?page=2"));
        samples.put("Pattern", i -> Pattern.compile("^[a-z0-9._]+@(\\w+\\.)+[a-z]{2,}" + i + "$"));
        samples.put("literal Pattern", i -> Pattern.compile("product-" + i));
        samples.put("exception", i -> new IllegalStateException("No " + i, new ArithmeticException("Bad " + i)));
        samples.put("ImmutableSet", i -> ImmutableSet.copyOf(texts()));
        samples.put("ImmutableMap", i -> ImmutableMap.copyOf(byIndex(new HashMap<>(), texts())));
        samples.put("Lists.transform", i -> Lists.transform(ImmutableList.copyOf(texts()), String::length));
        samples.put("Multimap", i -> {
            Multimap<Integer, String> byLength = ArrayListMultimap.create();
            texts().forEach(text -> byLength.put(text.length(), text));
            return byLength;
        });
        samples.put("BitSet", i -> BitSet.valueOf(("x".repeat(1000) + i).getBytes(StandardCharsets.UTF_8)));
        samples.put("completed future", i -> CompletableFuture.completedFuture(texts()));
        samples.put("blocking deque", i -> new LinkedBlockingDeque<>(texts()));
        samples.put("FloatBuffer", i -> FloatBuffer.allocate(500));
        samples.put("image", i -> new BufferedImage(60, 60, BufferedImage.TYPE_INT_RGB));
        samples.put(
                "snapshot of a TreeMap",
                i -> copier.snapshot(byIndex(new TreeMap<>(), texts())).content());
        return samples;
    }

    private static Line line(int i) {
        return new Line("sku-" + i, i, BigDecimal.valueOf(i, 2));
    }

    private static Order order(int i) {
        Order order = new Order();
        order.lines.addAll(List.of(line(i), line(i + 1), line(i + 2)));
        return order;
    }

    private static List<String> texts() {
        return IntStream.range(0, 50).mapToObj(i -> "text " + i).toList();
    }

    private static List<Map<String, Object>> rows() {
        List<Map<String, Object>> rows = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            rows.add(new HashMap<>(Map.of("id", 1000L + i, "name", "row " + i, "active", true)));
        }
        return rows;
    }

    private static <T> Map<Integer, T> byIndex(Map<Integer, T> map, List<T> values) {
        values.forEach(value -> map.put(1000 + map.size(), value));
        return map;
    }

    private static long estimate(Object content) {
        return HeapSize.of(CopyOnRead.retained(content), Long.MAX_VALUE, part -> false);
    }
}
