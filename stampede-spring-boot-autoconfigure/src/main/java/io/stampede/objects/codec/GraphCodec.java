package io.stampede.objects.codec;

import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The default codec: an {@link Envelope} around the value's graph. */
final class GraphCodec implements Codec {

    private final DeclaredType declared;
    private final TrustedClasses trusted;
    private final Supplier<Predicate<Object>> beans;
    private final Envelope envelope;
    private final ClassTable declaredOnly;

    GraphCodec(DeclaredType declared, TrustedClasses trusted, Supplier<Predicate<Object>> beans, int maxValueBytes) {
        this.declared = declared;
        this.trusted = trusted;
        this.beans = beans;
        this.envelope = new Envelope(declared.variant("graph"), maxValueBytes);
        this.declaredOnly = tableForReading();
    }

    @Override
    public String variant() {
        return envelope.variant();
    }

    @Override
    public Encoded encode(@Nullable Object value) throws CodecException {
        return UnsupportedValueException.checked("The value cannot be stored", () -> {
            ClassTable classes = new ClassTable(declared.reachable(), trusted::requireTrustable);
            GraphWriter writer = new GraphWriter(classes, beans.get());
            writer.write(value);
            byte[] graph = writer.bytes().toByteArray();
            byte[] bytes = envelope.wrap(classes.added(), graph);
            Object readBack = null;
            if (envelope.fits(bytes)) {
                // Read the bytes back now. If they cannot be read, storing them would make every later call a miss.
                DecodeLimits limits = DecodeLimits.forBytes(bytes.length);
                readBack = declared.require(
                        GraphReader.verifyRoundTrip(writer, bytes, bytes.length - graph.length, classes, limits));
                trusted.learn(classes.added());
            }
            return new Encoded(bytes, Shapes.ofAll(classes.added()), readBack);
        });
    }

    @Override
    public @Nullable Object decode(byte[] bytes) throws CodecException {
        return UnsupportedValueException.<@Nullable Object>checked("The stored value cannot be read", () -> {
            Envelope.EnvelopeHeader opened = envelope.open(bytes, trusted::resolve);
            ClassTable classes = opened.classes().isEmpty() ? declaredOnly : tableForReading();
            opened.classes().forEach(classes::indexOf);
            return declared.require(
                    GraphReader.valueOf(bytes, opened.offset(), classes, DecodeLimits.forBytes(bytes.length)));
        });
    }

    /** The envelope has resolved the classes that are added to this table, so they need no further check. */
    private ClassTable tableForReading() {
        return new ClassTable(declared.reachable(), type -> {});
    }
}
