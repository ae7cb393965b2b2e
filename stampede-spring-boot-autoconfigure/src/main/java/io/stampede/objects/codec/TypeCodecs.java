package io.stampede.objects.codec;

import io.stampede.objects.model.ClassInfo;
import java.util.Objects;

/** Finds the codec for a class. A class whose instances cannot be rebuilt faithfully gets one that always fails. */
final class TypeCodecs {

    private static final ClassValue<TypeCodec> CODECS = ClassInfo.perClass(TypeCodecs::choose);

    private TypeCodecs() {}

    static TypeCodec of(Class<?> type) {
        return CODECS.get(type);
    }

    private static TypeCodec choose(Class<?> type) {
        int tag = BuiltIns.tagOfClass(type);
        if (tag != BuiltIns.NO_TAG) {
            return BuiltIns.byTag(tag);
        }
        if (Enum.class.isAssignableFrom(type)) {
            return type.isEnum() ? new EnumCodec(type) : of(Objects.requireNonNull(type.getSuperclass()));
        }
        String fault = ClassRules.faultOf(type);
        if (fault != null) {
            return new Unsupported(type.getName() + " " + fault);
        }
        return type.isRecord() ? new RecordCodec(type) : new ObjectCodec(type);
    }

    static final class Unsupported extends TypeCodec {

        final String reason;

        Unsupported(String reason) {
            super(Numbering.NONE);
            this.reason = reason;
        }

        @Override
        void write(GraphWriter out, Object value) {
            throw new UnsupportedValueException(reason);
        }

        @Override
        Object read(GraphReader in) {
            throw new UnsupportedValueException(reason);
        }
    }
}
