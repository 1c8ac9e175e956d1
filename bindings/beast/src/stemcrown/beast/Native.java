package stemcrown.beast;

import java.io.File;
import java.net.URISyntaxException;

/** Stemcrown's C API. Bad input throws IllegalArgumentException. */
final class Native {
    static {
        try {
            File jar = new File(
                    Native.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            System.load(new File(jar.getParentFile(), "libstemcrown_jni.so").getAbsolutePath());
        } catch (URISyntaxException error) {
            throw new IllegalStateException("cannot find the folder of stemcrown.jar", error);
        }
    }

    private Native() {}

    /** Each calibration has a node, a density or "", and its min, max and parameters. */
    static native long create(
            int[] parents, int[] nodes, String[] densities, double[][] numbers, double origin);

    static native long withRates(long prior, double birth, double death, double sampling);

    static native void destroy(long prior);

    static native double logDensity(long prior, double[] ages, boolean joint);

    /** Returns the log Hastings ratio. For node -1 it draws every age, whatever they were. */
    static native double redraw(long prior, int node, double[] ages, double[] uniforms);
}
