package io.stampede.monitor.endpoint;

import io.stampede.objects.key.Keys;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.util.function.SingletonSupplier;

/**
 * Gives each key a fingerprint, which identifies the key without revealing it. Nodes with the same secret make the same
 * fingerprints, whatever their release, so the way in which they are made must not change.
 *
 * <p>A fingerprint is a label followed by an HMAC of the key. Keys are sorted into 4,096 buckets by their hash codes,
 * and the label names the bucket. A search for one fingerprint among a million keys then computes only a few hundred
 * HMACs. The secret shuffles the labels, so a label reveals only which keys share a bucket.
 */
final class Fingerprints {

    private static final String PREFIX = "fp-";
    private static final String ALGORITHM = "HmacSHA256";
    private static final int LABEL_DIGITS = 3;
    private static final int BUCKETS = 1 << (4 * LABEL_DIGITS);
    private static final int MAC_BYTES = 7;
    private static final Pattern FORM = Pattern.compile(PREFIX + "[0-9a-f]{" + (LABEL_DIGITS + 2 * MAC_BYTES) + "}");

    private final SecretKeySpec secret;
    private final Supplier<int[]> labels = SingletonSupplier.of(this::shuffledLabels)::obtain;

    Fingerprints(byte[] secret) {
        this.secret = new SecretKeySpec(secret, ALGORITHM);
    }

    static Fingerprints random() {
        byte[] bytes = new byte[32];
        new SecureRandom().nextBytes(bytes);
        return new Fingerprints(bytes);
    }

    static boolean isFingerprint(String text) {
        return FORM.matcher(text).matches();
    }

    byte[] secret() {
        return secret.getEncoded();
    }

    /** Tells this secret from others, without revealing it. No key prints with a line break, so none has this HMAC. */
    String secretId() {
        return HexFormat.of().formatHex(code(mac(), "\nid"), 0, MAC_BYTES);
    }

    String of(Object key) {
        return PREFIX
                + HexFormat.of().toHexDigits(label(key), LABEL_DIGITS)
                + HexFormat.of().formatHex(code(mac(), Keys.print(key)), 0, MAC_BYTES);
    }

    Predicate<Object> matching(String fingerprint) {
        int label = HexFormat.fromHexDigits(fingerprint, PREFIX.length(), PREFIX.length() + LABEL_DIGITS);
        return key -> label(key) == label && of(key).equals(fingerprint);
    }

    /**
     * The label of a key's bucket. The multiplication mixes the bits of the hash code, so that similar ids spread out.
     */
    private int label(Object key) {
        return labels.get()[(Keys.fleetHash(key) * 0x9E3779B9) >>> (Integer.SIZE - 4 * LABEL_DIGITS)];
    }

    private int[] shuffledLabels() {
        Mac mac = mac();
        long[] ranks = IntStream.range(0, BUCKETS)
                .mapToLong(label -> ByteBuffer.wrap(code(mac, "\n" + label)).getLong())
                .toArray();
        return IntStream.range(0, BUCKETS)
                .boxed()
                .sorted(Comparator.comparingLong(label -> ranks[label]))
                .mapToInt(Integer::intValue)
                .toArray();
    }

    private static byte[] code(Mac mac, String text) {
        return mac.doFinal(text.getBytes(StandardCharsets.UTF_8));
    }

    private Mac mac() {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(secret);
            return mac;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
