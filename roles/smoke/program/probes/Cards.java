import com.sun.jna.Library;
import com.sun.jna.Native;

public class Cards {
    public interface Runtime extends Library {
        int cudaRuntimeGetVersion(int[] version);

        int cudaGetDeviceCount(int[] count);

        String cudaGetErrorString(int status);
    }

    public static void main(String[] arguments) {
        Runtime cudart = Native.load("cudart", Runtime.class);
        int[] version = {0}, count = {0};
        cudart.cudaRuntimeGetVersion(version);
        int status = cudart.cudaGetDeviceCount(count);
        System.out.println("version " + version[0]);
        System.out.println("count " + (status == 0 ? count[0] : 0));
        System.out.println("status " + cudart.cudaGetErrorString(status));
    }
}
