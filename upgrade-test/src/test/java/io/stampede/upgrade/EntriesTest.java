package io.stampede.upgrade;

import static io.stampede.upgrade.app.ShopApplication.asTenant;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.upgrade.Node.Call;
import io.stampede.upgrade.app.Catalogue.Query;
import io.stampede.upgrade.app.Order;
import io.stampede.upgrade.app.Product;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZonedDateTime;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** What one node has loaded is a hit on the other. */
class EntriesTest extends MixedFleetTest {

    private static final List<Object> SCALARS = List.of(
            true,
            (byte) -1,
            (short) 300,
            'é',
            -1,
            Integer.MAX_VALUE,
            7L,
            Long.MIN_VALUE,
            1.5f,
            -0.0,
            Double.NaN,
            "",
            "plain",
            "crème",
            "茶 🍵",
            "long ".repeat(2000),
            new BigDecimal("19.90"),
            new BigDecimal("-1234567890123456789012345.678"),
            BigInteger.TWO.pow(100),
            new UUID(1, -2),
            Locale.CANADA_FRENCH,
            Currency.getInstance("EUR"),
            URI.create("urn:shop:1"),
            DayOfWeek.FRIDAY,
            Instant.ofEpochSecond(-1, 5),
            Duration.ofMillis(-1500),
            Period.of(1, 2, 3),
            LocalDate.of(2024, 2, 29),
            LocalTime.NOON,
            LocalDateTime.of(2030, 1, 2, 3, 4, 5, 6),
            YearMonth.of(2030, 1),
            OffsetDateTime.parse("2030-01-02T03:04+05:30"),
            ZonedDateTime.parse("2030-07-01T12:00+02:00[Europe/Paris]"),
            new byte[] {1, -2},
            new int[] {3, -4},
            new long[] {5, -6},
            new double[] {0.1});

    @BothDirections
    void aRecordUnderALongKey(Node writer, Node reader) {
        long id = newId();
        assertShared(writer, reader, app -> app.catalogue().find(id));
    }

    @BothDirections
    void aStringKeyInACacheWithADefaultName(Node writer, Node reader) {
        String name = "thé \"vert\" {1}:\n" + newId();
        assertShared(writer, reader, app -> app.catalogue().findByName(name).orElseThrow());
    }

    @BothDirections
    void aKeySoLongThatItIsHashed(Node writer, Node reader) {
        String name = "tea".repeat(200) + newId();
        assertShared(writer, reader, app -> app.catalogue().findByName(name).orElseThrow());
    }

    @BothDirections
    void aKeyOfSeveralArguments(Node writer, Node reader) {
        long id = newId();
        assertShared(writer, reader, app -> app.catalogue().offer(id, null, LocalDate.of(2030, 1, 2)));
    }

    @BothDirections
    void aKeyThatIsARecord(Node writer, Node reader) {
        Query query = new Query("tea " + newId(), 2, Set.of(DayOfWeek.MONDAY, DayOfWeek.SUNDAY));
        assertShared(writer, reader, app -> app.catalogue().search(query));
    }

    @BothDirections
    void anEntryInXfetchMode(Node writer, Node reader) {
        long id = newId();
        assertShared(writer, reader, app -> app.catalogue().featured(id));
    }

    @BothDirections
    void aTenantsEntryIsSharedWithThatTenantOnly(Node writer, Node reader) {
        long id = newId();
        assertShared(
                writer, reader, app -> asTenant("acme", () -> app.catalogue().find(id)));

        reader.get(app -> asTenant("globex", () -> app.catalogue().find(id)));
        reader.get(app -> app.catalogue().find(id));

        assertThat(reader.loads()).isEqualTo(2);
    }

    @BothDirections
    void aMutableBeanWithCollections(Node writer, Node reader) {
        long id = newId();
        Order order = new Order();
        order.add(Product.of("tea"), 2);
        order.add(Product.of("cups"), 6);
        order.getLabels().addAll(List.of("gift", "fragile"));
        order.setNote("Ring twice.");
        writer.get(app -> app.catalogue().order(id, order));

        reader.run(app -> app.catalogue().order(id, null).getLines().clear());
        Order hit = reader.get(app -> app.catalogue().order(id, null));

        assertThat(hit).usingRecursiveComparison().withStrictTypeChecking().isEqualTo(order);
        assertThat(List.of(writer.loads(), reader.loads())).containsExactly(1, 0);
    }

    @BothDirections
    void aNull(Node writer, Node reader) {
        long id = newId();
        writer.get(app -> app.catalogue().attribute(id, null));

        Object hit = reader.get(app -> app.catalogue().attribute(id, "loaded again"));

        assertThat(hit).isNull();
        assertThat(List.of(writer.loads(), reader.loads())).containsExactly(1, 0);
    }

    @BothDirections
    void scalars(Node writer, Node reader) {
        for (Object scalar : SCALARS) {
            long id = newId();
            writer.get(app -> app.catalogue().attribute(id, scalar));

            Object hit = reader.get(app -> app.catalogue().attribute(id, null));

            assertThat(hit).isEqualTo(scalar);
        }
        assertThat(List.of(writer.loads(), reader.loads())).containsExactly(SCALARS.size(), 0);
    }

    @BothDirections
    void aBatchWithAnAbsentId(Node writer, Node reader) {
        long one = newId();
        long two = newId();
        long extra = newId();
        List<Long> ids = List.of(one, -newId(), two);
        Map<Long, Product> loaded = writer.get(app -> app.catalogue().findAll(ids));

        Map<Long, Product> hits = reader.get(app -> app.catalogue().findAll(ids));
        Product single = reader.get(app -> app.catalogue().find(two));

        assertThat(hits).containsOnlyKeys(one, two).isEqualTo(loaded);
        assertThat(single).isEqualTo(loaded.get(two));
        assertThat(List.of(writer.loads(), reader.loads())).containsExactly(1, 0);

        Map<Long, Product> overlapping = reader.get(app -> app.catalogue().findAll(List.of(one, extra)));

        assertThat(overlapping).containsOnlyKeys(one, extra).containsEntry(one, loaded.get(one));
        assertThat(reader.loads()).isOne();
    }

    private static void assertShared(Node writer, Node reader, Call<Product> read) {
        Product loaded = writer.get(read);

        assertThat(reader.get(read)).isEqualTo(loaded);
        assertThat(nearCopy(reader, read)).isEqualTo(loaded);
        assertThat(List.of(writer.loads(), reader.loads())).containsExactly(1, 0);
    }
}
