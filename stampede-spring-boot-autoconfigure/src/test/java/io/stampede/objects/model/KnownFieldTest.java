package io.stampede.objects.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KnownFieldTest {

    interface Replaceable extends Serializable {
        Object writeReplace();
    }

    /** Like a lazy Hibernate collection, this list must not be used. It fails the test if any method is called. */
    @SuppressWarnings("unchecked")
    private final List<String> untouchable = (List<String>) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {List.class, Replaceable.class}, (self, method, arguments) -> {
                throw new AssertionError(method.getName() + " was called");
            });

    @ParameterizedTest
    @EnumSource(KnownField.class)
    void eachFieldIsStillThere(KnownField field) {
        assertThat(field.isReadable()).isTrue();
    }

    @Test
    void aViewOfASynchronizedMapHasTheMapsLock() {
        Map<String, Integer> map = Collections.synchronizedMap(new LinkedHashMap<>());

        assertThat(Views.lockOf(map)).isSameAs(map);
        assertThat(Views.lockOf(map.keySet())).isSameAs(map);
    }

    @Test
    void aWrappedListIsFoundWithoutCallingIt() {
        for (Object wrapper : new Object[] {
            Collections.unmodifiableList(untouchable),
            Collections.synchronizedCollection(untouchable),
            Collections.checkedList(untouchable, String.class)
        }) {
            assertThat(Views.backingOf(wrapper)).isSameAs(untouchable);
        }
        assertThat(Views.backingOf(new ArrayList<>())).isNull();
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aReversedListIsFoundWithoutCallingIt() throws ReflectiveOperationException {
        List<String> plain = new AbstractList<>() {
            @Override
            public String get(int index) {
                return untouchable.get(index);
            }

            @Override
            public int size() {
                return untouchable.size();
            }
        };
        Object reversed = List.class.getMethod("reversed").invoke(plain);

        assertThat(Views.backingOf(reversed)).isSameAs(plain);
    }

    @Test
    void askingForAccessOrderLeavesTheOrderAlone() {
        Map<String, Integer> map = new LinkedHashMap<>(4, 1, true);
        map.put("a", 1);
        map.put("b", 2);

        assertThat(KnownField.ACCESS_ORDER.read(map)).isEqualTo(true);
        assertThat(KnownField.ACCESS_ORDER.read(new LinkedHashMap<>(map))).isEqualTo(false);
        assertThat(map.keySet()).containsExactly("a", "b");
    }
}
