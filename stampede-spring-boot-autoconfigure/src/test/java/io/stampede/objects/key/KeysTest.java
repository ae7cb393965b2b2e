package io.stampede.objects.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.WeekFields;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.xml.datatype.DatatypeFactory;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.http.MediaType;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedMultiValueMap;

class KeysTest {

    record Query(String text, int page) {}

    static class Base {
        @SuppressWarnings("unused") // read for the key
        private final String tenant;

        Base(String tenant) {
            this.tenant = tenant;
        }
    }

    static class Filter extends Base {
        final String secret;
        transient int hashCode;
        Object next;

        Filter(String tenant, String secret) {
            super(tenant);
            this.secret = secret;
        }

        @Override
        public String toString() {
            return "the same for all";
        }
    }

    static class Login {
        final String user = "ann";
        final transient String password;

        Login(String password) {
            this.password = password;
        }
    }

    record Card(@jakarta.persistence.Transient String number) {}

    static class Commit {
        final transient int hash;

        Commit(int hash) {
            this.hash = hash;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Commit commit && hash == commit.hash;
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    @SuppressWarnings("serial")
    static class Paged extends LinkedHashMap<String, String> {
        final int page;

        Paged(int page) {
            this.page = page;
        }
    }

    static class Names extends AbstractList<String> {
        private final List<String> names = List.of("a");

        @Override
        public String get(int index) {
            return names.get(index);
        }

        @Override
        public int size() {
            return names.size();
        }
    }

    /** Redis keys are made of these texts, so a change here would strand every entry, and miss every eviction. */
    static Stream<Arguments> golden() {
        return Stream.of(
                arguments(42, "42"),
                arguments((byte) -7, "-7"),
                arguments(BigInteger.TEN.pow(20), "100000000000000000000"),
                arguments(null, "null"),
                arguments(true, "true"),
                arguments("null", "\"null\""),
                arguments("a\"b\\c\né\uD83D", "\"a\\\"b\\\\c\\u000aé\\ud83d\""),
                arguments('x', "Character(\"x\")"),
                arguments(1.5f, "Double(\"0x1.8p0\")"),
                arguments(new BigDecimal("1.50"), "BigDecimal(\"1.50\")"),
                arguments(DayOfWeek.MONDAY, "java.time.DayOfWeek.MONDAY"),
                arguments(new UUID(1, 2), "UUID(\"00000000-0000-0001-0000-000000000002\")"),
                arguments(LocalDate.of(2024, 2, 29), "LocalDate(\"2024-02-29\")"),
                arguments(ZoneId.of("Europe/Oslo"), "ZoneId(\"Europe/Oslo\")"),
                arguments(Locale.CANADA_FRENCH, "Locale(\"fr_CA\")"),
                arguments(URI.create("urn:a"), "URI(\"urn:a\")"),
                arguments(
                        ClassUtils.getMethod(String.class, "length"),
                        "Method(\"public int java.lang.String.length()\")"),
                arguments(
                        new ParameterizedTypeReference<List<String>>() {}.getType(),
                        "ParameterizedType(\"java.util.List<java.lang.String>\")"),
                arguments(
                        DatatypeFactory.newDefaultInstance().newXMLGregorianCalendar("2024-02-29+01:00"),
                        "XMLGregorianCalendar(\"2024 2 29 - - - - 60\")"),
                arguments(
                        DatatypeFactory.newDefaultInstance().newXMLGregorianCalendar(),
                        "XMLGregorianCalendar(\"- - - - - - - -\")"),
                arguments(new Locale.LanguageRange("de", 0.5), "LanguageRange(\"de 0x1.0p-1\")"),
                arguments(MathContext.DECIMAL32, "MathContext(\"7 HALF_EVEN\")"),
                arguments(WeekFields.ISO, "WeekFields(\"MONDAY 4\")"),
                arguments(new byte[] {1, 2}, "bytes(\"AQI=\")"),
                arguments(List.of(42, "abc"), "[42,\"abc\"]"),
                arguments(new long[] {1, 2}, "[1,2]"),
                arguments(Set.of("b", "a"), "Set[\"a\",\"b\"]"),
                arguments(Map.of("b", 2, "a", List.of()), "{\"a\":[],\"b\":2}"),
                arguments(Optional.of(1), "Optional(1)"),
                arguments(new Query("tea", 2), "io.stampede.objects.key.KeysTest$Query{page=2,text=\"tea\"}"),
                arguments(
                        new Filter("t", "s"),
                        "io.stampede.objects.key.KeysTest$Filter{next=null,secret=\"s\",tenant=\"t\"}"),
                arguments(new Login(null), "io.stampede.objects.key.KeysTest$Login{password=null,user=\"ann\"}"),
                arguments(new Login("s"), "sha256:05586a87baac69ffaacc5572b5cdcc096f1b9721f3335e512da67dcb890f129e"),
                arguments(new Paged(2), "io.stampede.objects.key.KeysTest$Paged{page=2}{}"),
                arguments(new Names(), "[\"a\"]"),
                arguments(ImmutableMap.of("a", ImmutableSet.of(1, 2)), "{\"a\":Set[1,2]}"),
                arguments(new LinkedMultiValueMap<>(Map.of("a", List.of(1))), "{\"a\":[1]}"),
                arguments("x".repeat(255), "sha256:781303d81b3cab76cf8328e39b2759da9aba7651d6b44fc6bc5b7cf756043bde"));
    }

    @ParameterizedTest
    @MethodSource("golden")
    void keysPrintAsTheyAlwaysHave(Object value, String text) {
        assertThat(Keys.print(Keys.of(value))).isEqualTo(text);
        assertThat(Keys.parse(text)).isEqualTo(Keys.of(value));
        assertThat(Keys.print(Keys.scoped("a/b", Keys.of(value)))).isEqualTo("\"a/b\"/" + text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-", "-0", "007", "+7", "7 ", "1-1", "\u0667", "9223372036854775808"})
    void textThatNoLongPrintsAsIsNoLong(String text) {
        assertThat(Keys.parse(text)).isNotInstanceOf(Long.class);
        assertThat(Keys.print(Keys.parse(text))).isEqualTo(text);
    }

    @Test
    void springsKeyIsTheSameAsOurs() {
        assertThat(Keys.of(new SimpleKey(1, "a"))).isEqualTo(Keys.of(new Object[] {1L, "a"}));
        assertThat(Keys.of(SimpleKey.EMPTY)).isEqualTo(Keys.of(new Object[0]));
        assertThat(Keys.of(new SimpleKey(new Object[] {null}))).isEqualTo(Keys.of(null));
    }

    @Test
    void argumentsWithOneHashCodeAreDifferentKeys() {
        assertThat(Keys.of(new Object[] {1, "Aa"}))
                .hasSameHashCodeAs(Keys.of(new Object[] {1, "BB"}))
                .isNotEqualTo(Keys.of(new Object[] {1, "BB"}));
    }

    @Test
    @SuppressWarnings("UnnecessaryStringBuilder") // it is changed afterwards
    void aKeyKeepsTheContentThatItWasMadeFrom() {
        StringBuilder text = new StringBuilder("a");
        Object[] arguments = {1, text};
        Object key = Keys.of(arguments);

        assertThat(arguments[1]).isSameAs(text);
        text.append("b");
        arguments[0] = 2;

        assertThat(Keys.print(key)).isEqualTo("[1,\"a\"]");
    }

    @Test
    void aKeyKeepsTheContentOfTheListsAndObjectsInsideIt() {
        List<Long> ids = new ArrayList<>(List.of(1L, 2L));
        Basket basket = new Basket(ids);
        Object key = Keys.of(List.of(basket));
        String text = "[" + Basket.class.getName() + "{ids=[1,2]}]";

        ids.set(0, 3L);
        assertThat(Keys.of(List.of(basket))).isNotEqualTo(key);
        basket.ids = List.of();

        assertThat(Keys.print(key)).isEqualTo(text);
        assertThat(key).isEqualTo(Keys.parse(text)).isEqualTo(Keys.of(List.of(new Basket(List.of(1L, 2L)))));
    }

    @Test
    void aLongKeyIsDigestedOnceAndFollowsItsContent() {
        List<Long> ids = new ArrayList<>(LongStream.range(1000, 1100).boxed().toList());
        Object key = Keys.of(ids);

        assertThat(Keys.of(List.copyOf(ids))).isSameAs(key);
        ids.set(99, 7L);
        assertThat(Keys.of(ids)).isNotEqualTo(key).isEqualTo(Keys.parse(new KeyWriter().text(ids)));
    }

    @Test
    void theFleetsHashOfAKeyIsAsItAlwaysWas() {
        Object key = Keys.of(List.of(42, "abc"));
        int ofText = "[42,\"abc\"]".hashCode();

        assertThat(Keys.fleetHash(key)).isEqualTo(ofText);
        assertThat(Keys.fleetHash(Keys.scoped("a", key))).isEqualTo(31 * 'a' + ofText);
        assertThat(Keys.fleetHash(Keys.of(42))).isEqualTo(42);
    }

    static final class Basket {
        List<Long> ids;

        Basket(List<Long> ids) {
            this.ids = ids;
        }
    }

    @Test
    void listsWithOneHashCodeAreDifferentKeys() {
        assertThat(Keys.of(List.of(List.of("Aa"))))
                .hasSameHashCodeAs(Keys.of(List.of(List.of("BB"))))
                .isNotEqualTo(Keys.of(List.of(List.of("BB"))));
    }

    @Test
    void pageRequestsGoByTheirContent() {
        assertThat(Keys.of(PageRequest.of(1, 10, Sort.by("name"))))
                .isEqualTo(Keys.of(PageRequest.of(1, 10, Sort.by("name"))))
                .isNotEqualTo(Keys.of(PageRequest.of(1, 10, Sort.by("name").descending())));
    }

    @Test
    void aRememberedHashIsNoPartOfAKey() {
        Filter hashed = new Filter("t", "s");
        hashed.hashCode = 7;

        assertThat(Keys.of(hashed)).isEqualTo(Keys.of(new Filter("t", "s")));
    }

    @Test
    void rememberedTextIsNoPartOfAKey() {
        MediaType printed = new MediaType("text", "plain", StandardCharsets.UTF_8);

        assertThat(printed).hasToString("text/plain;charset=UTF-8");
        assertThat(Keys.of(printed))
                .isEqualTo(Keys.of(new MediaType("text", "plain", StandardCharsets.UTF_8)))
                .isNotEqualTo(Keys.of(new MediaType("text", "plain")));
    }

    @Test
    void transientFieldsSeparateKeysAndCannotBeReadInThem() {
        assertThat(Keys.of(new Commit(1))).isNotEqualTo(Keys.of(new Commit(2)));
        assertThat(Keys.of(new Login("a"))).isNotEqualTo(Keys.of(new Login("b")));
        assertThat(Keys.print(Keys.of(new Object[] {1, new Login("a")}))).startsWith("sha256:");
        assertThat(Keys.print(Keys.of(new Card("4111")))).startsWith("sha256:");
    }

    @Test
    void identitiesAreNamedAsTheyAlwaysHave() {
        Paged paged = new Paged(2);

        assertThat(Identity.of(paged, Keys.of(paged)).joined()).containsExactly("44136fa355b3678a1146ad16f7e8649e");
        assertThat(Groups.identity("a", "t", "1f")).isEqualTo("cache:\"a\"/\"t\"=1f");
    }

    @Test
    void plainKeysNeedNoGroup() {
        for (Object plain : List.of(1, "a", DayOfWeek.MONDAY, new Object[] {1, "a"}, new Query("tea", 2))) {
            assertThat(Identity.of(plain, Keys.of(plain))).isEqualTo(new Identity(List.of(), List.of(), List.of()));
        }
    }

    static Stream<Arguments> unusable() {
        Filter cycle = new Filter("t", "s");
        cycle.next = cycle;
        Object deep = 1;
        Object wide = 1;
        for (int i = 0; i <= KeyWriter.DEEPEST; i++) {
            deep = List.of(deep);
            wide = i < 30 ? List.of(wide, wide) : wide;
        }
        return Stream.of(
                arguments((Runnable) () -> {}, "lambda"),
                arguments(new MockHttpServletRequest(), "MockHttpServletRequest"),
                arguments(new Object(), "java.lang.Object"),
                arguments(Thread.currentThread(), "Thread"),
                arguments(ProxyFactory.getProxy(Comparable.class, (MethodInterceptor) call -> ""), "proxy"),
                arguments(cycle, "contains itself"),
                arguments(deep, "32 deep"),
                arguments(Named.of("a billion leaves", wide), "1000000 characters"),
                arguments("x".repeat(KeyWriter.LARGEST + 1), "1000000 characters"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("unusable")
    void whatHasNoContentOrTooMuchIsRefused(Object value, String cause) {
        assertThatExceptionOfType(UnusableKeyException.class)
                .isThrownBy(() -> Keys.of(value))
                .withMessageContaining(cause);
    }
}
