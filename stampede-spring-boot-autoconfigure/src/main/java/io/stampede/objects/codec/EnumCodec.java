package io.stampede.objects.codec;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Stores an enum constant by its name, so that reordering the enum changes nothing. */
final class EnumCodec extends TypeCodec {

    private final Class<?> type;
    private final Map<String, Object> constants = new HashMap<>();

    EnumCodec(Class<?> type) {
        super(Numbering.NONE);
        this.type = type;
        for (Object constant : Objects.requireNonNull(type.getEnumConstants())) {
            constants.put(((Enum<?>) constant).name(), constant);
        }
    }

    /** The constants' names in order, found without initialising the enum. */
    static List<String> namesOf(Class<?> type) {
        return Arrays.stream(type.getDeclaredFields())
                .filter(Field::isEnumConstant)
                .map(Field::getName)
                .sorted()
                .toList();
    }

    @Override
    void write(GraphWriter out, Object value) {
        out.bytes().writeString(((Enum<?>) value).name());
    }

    @Override
    Object read(GraphReader in) {
        Object constant = constants.get(in.bytes().readString());
        if (constant == null) {
            throw new UnsupportedValueException(type.getName() + " has no such constant here");
        }
        return constant;
    }
}
